; RUN: -passes=instcombine
; LLVM: none

; An unknown instruction is kept, with its operands renumbered, and the rest is still optimized.
; CHECK-LABEL: @unknown_instruction(
; CHECK-NEXT: %2 = quantize stochastic float %0, 3
; CHECK-NEXT: ret float %2
define float @unknown_instruction(float %0) {
  %2 = fmul float %0, 1.0
  %3 = quantize stochastic float %2, 3
  ret float %3
}

; CHECK-LABEL: @unknown_attribute(
; CHECK-NEXT: call float @llvm.sqrt.f32(float 4.0) rounds_oddly
define float @unknown_attribute() {
  %r = call float @llvm.sqrt.f32(float 4.0) rounds_oddly
  ret float %r
}

; CHECK-LABEL: @unknown_environment(
; CHECK-NEXT: fadd float 1.0, 2.0
define float @unknown_environment() denormal_fpenv(sometimes) {
  %r = fadd float 1.0, 2.0
  ret float %r
}

; CHECK-LABEL: @llvm23(
; CHECK-NEXT: ret i1 true
define i1 @llvm23() denormal_fpenv(float: preservesign) {
  %r = fcmp oeq float f0x00000001, 0.0
  ret i1 %r
}
