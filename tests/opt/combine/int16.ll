; RUN: -passes=instcombine
target triple = "msp430"

; CHECK-LABEL: @exponent(
; CHECK-NEXT: call float @ldexpf(float 1.0{{.*}}, i16 signext %n)
define float @exponent(i16 %n) {
  %x = sitofp i16 %n to float
  %r = call float @exp2f(float %x)
  ret float %r
}

; CHECK-LABEL: @too_wide(
; CHECK: @exp2f(
define float @too_wide(i32 %n) {
  %x = sitofp i32 %n to float
  %r = call float @exp2f(float %x)
  ret float %r
}

; CHECK-LABEL: @may_wrap(
; CHECK-NOT: add i16
; CHECK: ret
define float @may_wrap(float %x, i16 %n) {
  %p = call fast float @llvm.powi.f32.i16(float %x, i16 %n)
  %r = fmul fast float %p, %x
  ret float %r
}

declare float @exp2f(float)
declare float @llvm.powi.f32.i16(float, i16)
