; RUN: -amdgpu-prelink -mtriple=amdgcn-amd-amdhsa
; RUN: -amdgpu-prelink -mtriple=spirv64
; RUN(SPIRV): -amdgpu-prelink -mtriple=spirv64

; OpenCL rounds roots and quotients correctly in double, but not in float.
; CHECK-LABEL: @root(
; CHECK: call double
define float @root(float %x) {
  %w = fpext float %x to double
  %s = call double @_Z4sqrtd(double %w)
  %r = fptrunc double %s to float
  ret float %r
}

; SPIRV-LABEL: @quotient(
; SPIRV: fdiv double
define float @quotient(float %x, float %y) {
  %a = fpext float %x to double
  %b = fpext float %y to double
  %q = fdiv double %a, %b
  %r = fptrunc double %q to float
  ret float %r
}

; A GPU has no function behind llvm.powi, and AMD's computes a NaN for a negative base.
; CHECK-LABEL: @power(
; CHECK-NOT: powi
; CHECK: ret
define float @power(float %x, i16 %n) {
  %y = sitofp i16 %n to float
  %r = call fast float @llvm.pow.f32(float %x, float %y)
  ret float %r
}

declare double @_Z4sqrtd(double)
declare float @llvm.pow.f32(float, float)

!llvm.ident = !{!0}
!0 = !{!"clang version 17.0.6"}
