; RUN: -passes=guard
; RUN(OFF): -passes=guard --no-guard

; OFF-NOT: nnan

; CHECK-LABEL: @compensated_beside_plain(
; CHECK-NOT:   "unsafe-fp-math"
; CHECK:       %x = fmul fast
; CHECK-NEXT:  %term = fsub nnan ninf nsz arcp afn
; CHECK-NEXT:  %next = fadd nnan ninf nsz arcp afn
; CHECK-NEXT:  %added = fsub nnan ninf nsz arcp afn
; CHECK-NEXT:  %error = fsub nnan ninf nsz arcp afn
; CHECK-NEXT:  %more = fadd fast
define float @compensated_beside_plain(ptr %p, i1 %again) "unsafe-fp-math"="true" {
entry:
  br label %loop
loop:
  %sum = phi float [ 0.0, %entry ], [ %next, %loop ]
  %lost = phi float [ 0.0, %entry ], [ %error, %loop ]
  %plain = phi float [ 0.0, %entry ], [ %more, %loop ]
  %v = load volatile float, ptr %p
  %x = fmul fast float %v, %v
  %term = fsub fast float %x, %lost
  %next = fadd fast float %sum, %term
  %added = fsub fast float %next, %sum
  %error = fsub fast float %added, %term
  %more = fadd fast float %plain, %x
  br i1 %again, label %loop, label %exit
exit:
  store float %more, ptr %p
  ret float %next
}

; The sum of rounded values may still be reordered.
; CHECK-LABEL: @magic_vector(
; CHECK:       %up = fadd nnan
; CHECK-NEXT:  %down = fadd nnan
; CHECK-NEXT:  %next = fadd fast
define <2 x float> @magic_vector(<2 x float> %x, i1 %again) {
entry:
  br label %loop
loop:
  %sum = phi <2 x float> [ zeroinitializer, %entry ], [ %next, %loop ]
  %up = fadd fast <2 x float> %x, splat (float 12582912.0)
  %down = fadd fast <2 x float> %up, splat (float -12582912.0)
  %next = fadd fast <2 x float> %sum, %down
  br i1 %again, label %loop, label %exit
exit:
  ret <2 x float> %next
}

; CHECK-LABEL: @residuals(
; CHECK-NOT:   fast
define double @residuals(double %a, double %b, ptr %out) {
  %q = fdiv fast double %a, %b
  %minus = fneg fast double %q
  %remainder = call fast double @llvm.fma.f64(double %minus, double %b, double %a)
  store double %remainder, ptr %out
  %high = fptrunc fast double %b to float
  %wide = fpext fast float %high to double
  %low = fsub fast double %b, %wide
  ret double %low
}

; CHECK-LABEL: @split_by_mask(
; CHECK-NOT:   fast
define float @split_by_mask(float %x, float %y) {
  %bits = bitcast float %x to i32
  %leading = and i32 %bits, -4096
  %high = bitcast i32 %leading to float
  %low = fsub fast float %x, %high
  %small = fmul fast float %low, %y
  %large = fmul fast float %high, %y
  %product = fadd fast float %large, %small
  ret float %product
}

; CHECK-LABEL: @split_by_word(
; CHECK-NOT:   fast
define double @split_by_word(double %x) {
  %union = alloca double
  store double %x, ptr %union
  store i32 0, ptr %union
  %high = load double, ptr %union
  %low = fsub fast double %x, %high
  ret double %low
}

; CHECK-LABEL: @ordinary(
; CHECK-NOT:   nnan
define double @ordinary(double %a, double %b, double %t) {
  %span = fsub fast double %b, %a
  %step = fmul fast double %span, %t
  %lerp = fadd fast double %a, %step
  %half = fmul fast double %lerp, 0.5
  %rest = fsub fast double %lerp, %half
  %sum = fadd fast double %a, %b
  %squares = fmul fast double %sum, %span
  %result = fsub fast double %rest, %squares
  ret double %result
}
