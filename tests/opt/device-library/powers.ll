; RUN: -passes=amdgpu-simplifylib -amdgpu-prelink
target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: @half_power(
; CHECK-NEXT: fcmp oeq float %x, 0xFFF0000000000000
; CHECK-NEXT: select
; CHECK-NEXT: @llvm.sqrt.f32
; CHECK-NEXT: @llvm.fabs.f32
define float @half_power(float %x) {
  %r = call float @_Z3powff(float %x, float 0.5)
  ret float %r
}

; CHECK-LABEL: @hip_fifth(
; CHECK-COUNT-3: fmul afn double
; CHECK-NEXT: ret
define double @hip_fifth(double %x) {
  %r = call afn double @__ocml_pow_f64(double %x, double 5.0)
  ret double %r
}

; CHECK-LABEL: @whole_exponents(
; CHECK-NEXT: call <2 x half> @_Z4pownDv2_DhDv2_i(<2 x half> %x, <2 x i32> <i32 7, i32 -3>)
define <2 x half> @whole_exponents(<2 x half> %x) {
  %r = call <2 x half> @_Z3powDv2_DhS_(<2 x half> %x, <2 x half> <half 7.0, half -3.0>)
  ret <2 x half> %r
}

; pown(0, 0) is 1, and an odd power keeps the sign.
; CHECK-LABEL: @expansion(
; CHECK: @llvm.log2.f32
; CHECK: @llvm.exp2.f32
; CHECK: icmp eq i32 %n, 0
; CHECK: @llvm.copysign.f32
define float @expansion(float %x, i32 %n) {
  %r = call fast float @_Z4pownfi(float %x, i32 %n)
  ret float %r
}

; pow(0, 0) is 1 where powr is a NaN.
; CHECK-LABEL: @not_powr(
; CHECK: @_Z3powff
define float @not_powr(float nofpclass(nan ninf nnorm nsub nzero) %x, float %y) {
  %r = call float @_Z3powff(float %x, float %y)
  ret float %r
}

; CHECK-LABEL: @constant(
; CHECK-NEXT: ret float 0x3FE193EA80000000
define float @constant() {
  %r = call float @_Z5atanhf(float 0.5)
  ret float %r
}

; CHECK-LABEL: @strict(
; CHECK-NEXT: @_Z3powff
define float @strict(float %x) strictfp {
  %r = call float @_Z3powff(float %x, float 1.0) strictfp
  ret float %r
}

declare float @_Z3powff(float, float)
declare float @_Z4pownfi(float, i32)
declare float @_Z5atanhf(float)
declare <2 x half> @_Z3powDv2_DhS_(<2 x half>, <2 x half>)
declare double @__ocml_pow_f64(double, double)
