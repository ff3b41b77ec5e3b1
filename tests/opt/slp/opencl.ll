; RUN: -passes=slp-vectorizer -amdgpu-prelink -slp-threshold=-5 -mcpu=gfx90a
; RUN(LINKED): -passes=slp-vectorizer -slp-threshold=-5 -mcpu=gfx90a
target triple = "amdgcn-amd-amdhsa"

; CHECK: call <2 x float> @_Z4cbrtDv2_f(<2 x float> %v)
; LINKED-NOT: cbrtDv2
define <2 x float> @roots(<2 x float> %v) {
  %a = extractelement <2 x float> %v, i32 0
  %b = extractelement <2 x float> %v, i32 1
  %x = call float @_Z4cbrtf(float %a)
  %y = call float @_Z4cbrtf(float %b)
  %first = insertelement <2 x float> poison, float %x, i32 0
  %both = insertelement <2 x float> %first, float %y, i32 1
  ret <2 x float> %both
}

declare float @_Z4cbrtf(float)
