; RUN: -passes=instcombine
target triple = "x86_64-pc-linux-gnu"

; Only the call that may not set errno becomes a product.
; CHECK-LABEL: @errno(
; CHECK-NEXT: call double @pow(double %x, double 2.0
; CHECK-NEXT: fmul double %a, %a
define double @errno(double %x) {
  %a = call double @pow(double %x, double 2.0)
  %b = call double @pow(double %a, double 2.0) memory(none)
  ret double %b
}

; CHECK-LABEL: @overflows(
; CHECK-NEXT: call double @pow(double 3.0
define double @overflows() {
  %r = call double @pow(double 3.0, double 1000.0)
  ret double %r
}

; A test that rules out the error frees the call.
; CHECK-LABEL: @tested(
; CHECK: call double @llvm.sqrt.f64
define double @tested(double %x) {
  %ok = fcmp ogt double %x, 0.0
  br i1 %ok, label %root, label %other
root:
  %r = call double @sqrt(double %x)
  ret double %r
other:
  ret double 0.0
}

; CHECK-LABEL: @forbidden(
; CHECK-NEXT: @sqrt(double 4.0)
; CHECK-NEXT: @pow(double 2.0, double 2.0) nobuiltin
; CHECK-NEXT: @cos(float 0.0)
; CHECK-NEXT: @tan(double 0.0)
; CHECK-NEXT: @_Z3sinf(float 0.0)
define void @forbidden() "no-builtin-sqrt" {
  call double @sqrt(double 4.0)
  call double @pow(double 2.0, double 2.0) nobuiltin
  call float @cos(float 0.0)
  call double @tan(double 0.0)
  call float @_Z3sinf(float 0.0)
  ret void
}

define internal double @tan(double %x) {
  ret double 1.0
}

; CHECK-LABEL: define float @expf(
; CHECK-NOT: @{{expf|llvm.exp.f32}}
; CHECK: ret
define float @expf(float %x) {
  %wide = fpext float %x to double
  %e = call fast double @exp(double %wide)
  %r = fptrunc double %e to float
  ret float %r
}

declare double @pow(double, double)
declare double @sqrt(double)
declare double @exp(double)
declare float @cos(float)
declare float @_Z3sinf(float)
