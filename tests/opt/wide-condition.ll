; RUN: -passes=instcombine
; Only an i1 can become the condition of a select.

; CHECK-LABEL: @scaled_integer(
; CHECK: fmul
define float @scaled_integer(i32 %n, float %x) {
  %real = uitofp i32 %n to float
  %r = fmul nnan nsz float %x, %real
  ret float %r
}
