; RUN(OFF): -passes=verify --fp-options=-ffp-contract=off
; RUN(STRICT): -passes=verify --fp-options=-frounding-math
; RUN(EXACT): -passes=verify --fp-options=-cl-fp32-correctly-rounded-divide-sqrt
; RUN(FLUSH): -passes=verify --fp-options=-cl-denorms-are-zero -mtriple=amdgcn-amd-amdhsa

; OFF:      [[P:%.*]] = fmul <2 x float> %a, %a
; OFF-NEXT: [[S:%.*]] = fadd <2 x float> [[P]], %a
; OFF-NEXT: fdiv <2 x float> [[S]], %a, !fpmath

; STRICT: define {{.*}} strictfp
; STRICT: constrained.fmuladd.v2f32({{.*}}, metadata !"round.dynamic", metadata !"fpexcept.ignore") strictfp
; STRICT: constrained.fdiv.v2f32
; STRICT: constrained.minnum.v2f32({{.*}} %a, metadata !"fpexcept.ignore")
; STRICT: constrained.fptosi.v2i32.v2f32

; EXACT: fdiv <2 x float> %s, %a{{$}}
; FLUSH: "denormal-fp-math-f32"="preserve-sign,preserve-sign"
define <2 x i32> @f(<2 x float> %a) {
  %s = call <2 x float> @llvm.fmuladd.v2f32(<2 x float> %a, <2 x float> %a, <2 x float> %a)
  %q = fdiv fast <2 x float> %s, %a, !fpmath !{float 2.5}
  %m = call <2 x float> @llvm.minnum.v2f32(<2 x float> %q, <2 x float> %a)
  %i = fptosi <2 x float> %m to <2 x i32>
  ret <2 x i32> %i
}
