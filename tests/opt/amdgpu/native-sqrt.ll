; RUN: -passes=amdgpu-simplifylib
target triple = "amdgcn-amd-amdhsa"

declare float @_Z11native_sqrtf(float)

; CHECK-LABEL: @approximate(
; CHECK-NEXT: call afn float @llvm.sqrt.f32(float %x)
define float @approximate(float %x) {
  %r = call afn float @_Z11native_sqrtf(float %x)
  ret float %r
}

; Without afn, the intrinsic would be correctly rounded, and slower.
; CHECK-LABEL: @plain(
; CHECK-NEXT: @_Z11native_sqrtf
define float @plain(float %x) {
  %r = call float @_Z11native_sqrtf(float %x)
  ret float %r
}
