; RUN(CHECK,IEEE): -passes=amdgpu-codegenprepare -mcpu=gfx90a
; RUN(CHECK,FLUSH): -passes=amdgpu-codegenprepare -mcpu=gfx90a -denormal-fp-math-f32=preserve-sign
; RUN(CHECK,IEEE): -passes=amdgpu-codegenprepare -mcpu=gfx1201 -denormal-fp-math-f32=dynamic
target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: @correctly_rounded(
; CHECK-NEXT: fdiv float
define float @correctly_rounded(float %x, float %y) {
  %r = fdiv float %x, %y
  ret float %r
}

; A product with a 1 ULP reciprocal is not itself within 1 ULP.
; CHECK-LABEL: @within_one(
; CHECK-NEXT: fdiv float
define float @within_one(float %x, float %y) {
  %r = fdiv float %x, %y, !fpmath !0
  ret float %r
}

; CHECK-LABEL: @opencl_division(
; IEEE: @llvm.frexp
; IEEE: @llvm.amdgcn.rcp.f32
; IEEE: @llvm.ldexp
; FLUSH-NEXT: @llvm.amdgcn.fdiv.fast(float %x, float %y)
define float @opencl_division(float %x, float %y) {
  %r = fdiv float %x, %y, !fpmath !1
  ret float %r
}

; CHECK-LABEL: @mixed_lanes(
; CHECK: @llvm.amdgcn.rcp.f32
; CHECK: @llvm.amdgcn.rcp.f32
; CHECK: fneg
; CHECK: fdiv nsz float 3.0{{.*}} !fpmath
define <3 x float> @mixed_lanes(<3 x float> %y) {
  %r = fdiv nsz <3 x float> <float 1.0, float -1.0, float 3.0>, %y, !fpmath !0
  ret <3 x float> %r
}

; CHECK-LABEL: @by_reciprocal(
; CHECK: call float @llvm.amdgcn.rcp.f32
; CHECK: fmul arcp contract float %x
define float @by_reciprocal(float %x, float %y) {
  %r = fdiv ninf arcp contract float %x, %y, !fpmath !0
  ret float %r
}

; CHECK-LABEL: @root(
; IEEE-NEXT: fcmp olt
; FLUSH-NEXT: @llvm.amdgcn.sqrt.f32(float %x)
define float @root(float %x) {
  %r = call float @llvm.sqrt.f32(float %x), !fpmath !0
  ret float %r
}

; CHECK-LABEL: @root_of_normal(
; CHECK-NEXT: @llvm.amdgcn.sqrt.f32(float %x)
define float @root_of_normal(float nofpclass(sub) %x) {
  %r = call float @llvm.sqrt.f32(float %x), !fpmath !1
  ret float %r
}

; CHECK-LABEL: @inverse_root(
; CHECK-NOT: sqrt
; CHECK: call float @llvm.amdgcn.rsq.f32
; CHECK-NOT: fdiv
define float @inverse_root(float %x) {
  %root = call contract ninf float @llvm.sqrt.f32(float %x), !fpmath !1
  %r = fdiv contract float -1.0, %root, !fpmath !1
  ret float %r
}

; CHECK-LABEL: @not_contracted(
; CHECK: @llvm.amdgcn.sqrt.f32
; CHECK: @llvm.amdgcn.rcp.f32
define float @not_contracted(float %x) {
  %root = call float @llvm.sqrt.f32(float %x), !fpmath !1
  %r = fdiv contract float 1.0, %root, !fpmath !1
  ret float %r
}

; CHECK-LABEL: @inverse_root_double(
; CHECK-NEXT: @llvm.amdgcn.rsq.f64
; CHECK: select
define double @inverse_root_double(double %x) {
  %root = call contract double @llvm.sqrt.f64(double %x)
  %r = fdiv contract double 1.0, %root
  ret double %r
}

; CHECK-LABEL: @finite_inverse_root_double(
; CHECK-NEXT: @llvm.amdgcn.rsq.f64
; CHECK-NOT: select
; CHECK: ret
define double @finite_inverse_root_double(double %x) {
  %root = call contract double @llvm.sqrt.f64(double %x)
  %r = fdiv contract ninf double 1.0, %root
  ret double %r
}

; CHECK-LABEL: @opencl_fract(
; CHECK-NEXT: %[[FRACT:.*]] = call float @llvm.amdgcn.fract.f32(float %x)
; CHECK-NEXT: fcmp uno
; CHECK-NEXT: select i1 %nan, float %x, float %[[FRACT]]
define float @opencl_fract(float %x) {
  %floor = call float @llvm.floor.f32(float %x)
  %part = fsub float %x, %floor
  %clamped = call float @llvm.minnum.f32(float %part, float 0x3FEFFFFFE0000000)
  %nan = fcmp uno float %x, 0.0
  %number = select i1 %nan, float %x, float %clamped
  %magnitude = call float @llvm.fabs.f32(float %x)
  %infinite = fcmp oeq float %magnitude, 0x7FF0000000000000
  %r = select i1 %infinite, float 0.0, float %number
  ret float %r
}

; CHECK-LABEL: @fract_of_infinity(
; CHECK: minnum
define double @fract_of_infinity(double %x) {
  %floor = call double @llvm.floor.f64(double %x)
  %part = fsub double %x, %floor
  %clamped = call double @llvm.minnum.f64(double %part, double 0x3FEFFFFFFFFFFFFF)
  %ordered = fcmp ord double %x, %x
  %r = select i1 %ordered, double %clamped, double %x
  ret double %r
}

; CHECK-LABEL: @fract_of_anything(
; CHECK: minnum
define float @fract_of_anything(float %x) {
  %floor = call float @llvm.floor.f32(float %x)
  %part = fsub float %x, %floor
  %r = call float @llvm.minnum.f32(float %part, float 0x3FEFFFFFE0000000)
  ret float %r
}

; CHECK-LABEL: @fract_of_halves(
; CHECK-COUNT-2: @llvm.amdgcn.fract.f16
define <2 x half> @fract_of_halves(<2 x half> %x) {
  %floor = call <2 x half> @llvm.floor.v2f16(<2 x half> %x)
  %part = fsub <2 x half> %x, %floor
  %r = call <2 x half> @llvm.minimum.v2f16(<2 x half> %part, <2 x half> splat (half 0xH3BFF))
  ret <2 x half> %r
}

; CHECK-LABEL: @fract_on_gfx6(
; CHECK: minnum
define float @fract_on_gfx6(float nofpclass(nan inf) %x) "target-cpu"="tahiti" {
  %floor = call float @llvm.floor.f32(float %x)
  %part = fsub float %x, %floor
  %r = call float @llvm.minnum.f32(float %part, float 0x3FEFFFFFE0000000)
  ret float %r
}

; CHECK-LABEL: @select_of_constants(
; CHECK-NEXT: select i1 %c, float 2.5{{.*}}e-01, float 5.0{{.*}}e-01
define float @select_of_constants(i1 %c) {
  %y = select i1 %c, float 4.0, float 2.0
  %r = fdiv float 1.0, %y, !fpmath !1
  ret float %r
}

!0 = !{float 1.0}
!1 = !{float 2.5}
