; RUN: -passes=pure-calls,complex,dce
target triple = "x86_64-pc-linux-gnu"

declare <2 x float> @__divsc3(float, float, float, float)
declare { double, double } @__muldc3(double, double, double, double)
declare { double, double } @cexp(double, double)
declare double @cabs([2 x double]) memory(none)

; Floats are divided in double. The call before the loop must give what the one inside gives.
; CHECK-LABEL: @quotients(
; CHECK: fdiv double 1.0
; CHECK: br i1 {{.*}} !prof
; CHECK: fdiv double 1.0
; CHECK: ret
; CHECK-COUNT-2: call afn <2 x float> @__divsc3({{.*}}) {{memory\(none\)|#}}
define <2 x float> @quotients(float %a, float %b, float %c, float %d) {
entry:
  %first = call afn <2 x float> @__divsc3(float %a, float %b, float %c, float %d)
  br label %loop
loop:
  %z = phi <2 x float> [ %first, %entry ], [ %next, %loop ]
  %x = extractelement <2 x float> %z, i64 0
  %next = call afn <2 x float> @__divsc3(float %x, float %b, float %c, float %d)
  %more = fcmp ogt float %x, 1.0
  br i1 %more, label %loop, label %done
done:
  ret <2 x float> %next
}

; Factors share the limit. A point of the unit circle has no product and no rare path.
; CHECK-LABEL: @exponentials(
; CHECK: call afn double @llvm.exp.f64(double %x), !fpmath
; CHECK: call afn double @llvm.cos.f64(double %y), !fpmath
; CHECK: call afn double @llvm.cos.f64(double %x){{$}}
; CHECK-NEXT: call afn double @llvm.sin.f64(double %x){{$}}
; CHECK: call afn double @hypot(double %x, double %y)
; CHECK: @cexp(double %x, double %y)
; CHECK-NOT: @cexp(double 0
define void @exponentials(ptr %out, double %x, double %y) {
entry:
  br label %loop
loop:
  %general = call afn { double, double } @cexp(double %x, double %y) memory(none)
  store volatile { double, double } %general, ptr %out
  %turn = call afn { double, double } @cexp(double 0.0, double %x) memory(none)
  store volatile { double, double } %turn, ptr %out
  %half = insertvalue [2 x double] poison, double %x, 0
  %whole = insertvalue [2 x double] %half, double %y, 1
  %size = call afn double @cabs([2 x double] %whole)
  store volatile double %size, ptr %out
  br label %loop
}

; One has no permission, and one may set errno. A product needs neither to be pure.
; CHECK-LABEL: @kept(
; CHECK-NOT: fmul
; CHECK: call <2 x float> @__divsc3(
; CHECK-NEXT: store
; CHECK-NEXT: call afn { double, double } @cexp(
; CHECK-NEXT: store
; CHECK-NEXT: @__muldc3({{.*}}) {{memory\(none\)|#}}
define void @kept(ptr %out, float %a, double %x) {
entry:
  br label %loop
loop:
  %quotient = call <2 x float> @__divsc3(float %a, float %a, float %a, float %a)
  store volatile <2 x float> %quotient, ptr %out
  %power = call afn { double, double } @cexp(double %x, double %x)
  store volatile { double, double } %power, ptr %out
  %product = call { double, double } @__muldc3(double %x, double %x, double %x, double %x)
  store volatile { double, double } %product, ptr %out
  br label %loop
}
