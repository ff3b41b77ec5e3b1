; RUN: -passes=guard
; RUN(OFF): -passes=guard --no-guard

; The guard takes `contract` from code that depends on its own rounding.
; OFF-NOT: {{(fadd|fsub) (float|double|<)}}

; CHECK-LABEL: @compensated_beside_plain(
; CHECK:       %x = fmul contract
; CHECK-NEXT:  %term = fsub float
; CHECK-NEXT:  %next = fadd float
; CHECK-NEXT:  %added = fsub float
; CHECK-NEXT:  %error = fsub float
; CHECK-NEXT:  %more = fadd contract
define float @compensated_beside_plain(ptr %p, i1 %again) {
entry:
  br label %loop
loop:
  %sum = phi float [ 0.0, %entry ], [ %next, %loop ]
  %lost = phi float [ 0.0, %entry ], [ %error, %loop ]
  %plain = phi float [ 0.0, %entry ], [ %more, %loop ]
  %v = load volatile float, ptr %p
  %x = fmul contract float %v, %v
  %term = fsub contract float %x, %lost
  %next = fadd contract float %sum, %term
  %added = fsub contract float %next, %sum
  %error = fsub contract float %added, %term
  %more = fadd contract float %plain, %x
  br i1 %again, label %loop, label %exit
exit:
  store float %more, ptr %p
  ret float %next
}

; CHECK-LABEL: @magic_vector(
; CHECK:       %up = fadd <
; CHECK-NEXT:  %down = fadd <
; CHECK-NEXT:  %next = fadd contract
define <2 x float> @magic_vector(<2 x float> %x, i1 %again) {
entry:
  br label %loop
loop:
  %sum = phi <2 x float> [ zeroinitializer, %entry ], [ %next, %loop ]
  %up = fadd contract <2 x float> %x, splat (float 12582912.0)
  %down = fadd contract <2 x float> %up, splat (float -12582912.0)
  %next = fadd contract <2 x float> %sum, %down
  br i1 %again, label %loop, label %exit
exit:
  ret <2 x float> %next
}

; CHECK-LABEL: @residuals(
; CHECK-NOT:   contract
define double @residuals(double %a, double %b, ptr %out) {
  %q = fdiv contract double %a, %b
  %minus = fneg contract double %q
  %remainder = call contract double @llvm.fma.f64(double %minus, double %b, double %a)
  store double %remainder, ptr %out
  %high = fptrunc double %b to float
  %wide = fpext float %high to double
  %low = fsub contract double %b, %wide
  ret double %low
}

; CHECK-LABEL: @split_by_mask(
; CHECK-NOT:   contract
define float @split_by_mask(float %x, float %y) {
  %bits = bitcast float %x to i32
  %leading = and i32 %bits, -4096
  %high = bitcast i32 %leading to float
  %low = fsub contract float %x, %high
  %small = fmul contract float %low, %y
  %large = fmul contract float %high, %y
  %product = fadd contract float %large, %small
  ret float %product
}

; CHECK-LABEL: @split_by_word(
; CHECK-NOT:   contract
define double @split_by_word(double %x) {
  %union = alloca double
  store double %x, ptr %union
  store i32 0, ptr %union
  %high = load double, ptr %union
  %low = fsub contract double %x, %high
  ret double %low
}

; CHECK-LABEL: @ordinary(
; CHECK-NOT:   {{(fadd|fsub|fmul) double}}
define double @ordinary(double %a, double %b, double %t) {
  %span = fsub contract double %b, %a
  %step = fmul contract double %span, %t
  %lerp = fadd contract double %a, %step
  %half = fmul contract double %lerp, 0.5
  %rest = fsub contract double %lerp, %half
  %sum = fadd contract double %a, %b
  %squares = fmul contract double %sum, %span
  %result = fsub contract double %rest, %squares
  ret double %result
}
