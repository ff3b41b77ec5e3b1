; RUN: -passes=inline-math
; RUN(ROUGH): -passes=inline-math --max-ulp 2000
target triple = "x86_64-pc-linux-gnu"

; CHECK-LABEL: @all_cases(
; CHECK: select {{.*}} 0xFFF0000000000000
; CHECK: select {{.*}} 0x7FF0000000000000
; CHECK: select {{.*}} 0x7FF8000000000000
define <2 x float> @all_cases(<2 x float> %x) {
  %y = call afn <2 x float> @llvm.log.v2f32(<2 x float> %x)
  ret <2 x float> %y
}

; CHECK-LABEL: @finite(
; CHECK-NOT: {{0xFFF0|0x7FF}}
; CHECK-NOT: {{ (fast|reassoc|contract|nnan) }}
; CHECK: ret
define <2 x float> @finite(<2 x float> %x) {
  %y = call fast <2 x float> @llvm.log.v2f32(<2 x float> %x)
  ret <2 x float> %y
}

; CHECK-LABEL: @flushing(
; CHECK-NOT: select
; CHECK: ret
define <2 x float> @flushing(<2 x float> %x) "denormal-fp-math"="preserve-sign" {
  %y = call fast <2 x float> @llvm.log.v2f32(<2 x float> %x)
  ret <2 x float> %y
}

; CHECK-LABEL: @without_fma(
; CHECK-NOT: @llvm.fma
; CHECK: ret
define <2 x float> @without_fma(<2 x float> %x) {
  %y = call fast <2 x float> @llvm.pow.v2f32(<2 x float> %x, <2 x float> %x)
  ret <2 x float> %y
}

; CHECK-LABEL: @with_fma(
; CHECK-COUNT-8: @llvm.fma
; CHECK-NOT: @llvm.fma
; CHECK: ret
; ROUGH-LABEL: @with_fma(
; ROUGH-COUNT-6: @llvm.fma
; ROUGH-NOT: @llvm.fma
; ROUGH: ret
define <2 x float> @with_fma(<2 x float> %x) "target-features"="+fma" {
  %y = call fast <2 x float> @llvm.exp.v2f32(<2 x float> %x)
  ret <2 x float> %y
}

; CHECK-LABEL: @scale_folds(
; CHECK-NOT: 3.000000e+00
; CHECK: ret
define <2 x float> @scale_folds(<2 x float> %x) {
  %t = fmul reassoc <2 x float> %x, <float 3.0, float 3.0>
  %y = call reassoc afn <2 x float> @llvm.exp.v2f32(<2 x float> %t)
  ret <2 x float> %y
}

; CHECK-LABEL: @scale_rounds(
; CHECK-NEXT: %t = fmul
; CHECK-NEXT: fcmp olt <2 x float> %t
define <2 x float> @scale_rounds(<2 x float> %x) {
  %t = fmul <2 x float> %x, <float 3.0, float 3.0>
  %y = call fast <2 x float> @llvm.exp.v2f32(<2 x float> %t)
  ret <2 x float> %y
}

; CHECK-LABEL: @constant_base(
; CHECK-NOT: fdiv
; CHECK: ret
define <2 x float> @constant_base(<2 x float> %x) {
  %y = call afn <2 x float> @llvm.pow.v2f32(<2 x float> <float 3.0, float 3.0>, <2 x float> %x)
  ret <2 x float> %y
}

; CHECK-LABEL: @cube(
; CHECK-NEXT: fmul <2 x float> %x, %x
; CHECK-NEXT: fmul
; CHECK-NEXT: ret
define <2 x float> @cube(<2 x float> %x) {
  %y = call afn <2 x float> @llvm.pow.v2f32(<2 x float> %x, <2 x float> <float 3.0, float 3.0>)
  ret <2 x float> %y
}

; CHECK-LABEL: @proven_range(
; CHECK-NOT: binade.far
; CHECK: ret
define <2 x float> @proven_range(<2 x float> %x) {
  %low = call nnan <2 x float> @llvm.maxnum.v2f32(<2 x float> %x, <2 x float> <float -9.0, float -9.0>)
  %angle = call nnan <2 x float> @llvm.minnum.v2f32(<2 x float> %low, <2 x float> <float 9.0, float 9.0>)
  %y = call afn <2 x float> @llvm.sin.v2f32(<2 x float> %angle)
  ret <2 x float> %y
}

; CHECK-LABEL: @any_angle(
; CHECK: call <2 x float> @binade.far_sin.v2f32
define <2 x float> @any_angle(<2 x float> %x) {
  %y = call fast <2 x float> @llvm.sin.v2f32(<2 x float> %x)
  ret <2 x float> %y
}

; CHECK-LABEL: @unsafe_math(
; CHECK-NOT: unsafe-fp-math
; CHECK: ret
define <2 x float> @unsafe_math(<2 x float> %x) "unsafe-fp-math"="true" {
  %y = call fast <2 x float> @llvm.exp.v2f32(<2 x float> %x)
  ret <2 x float> %y
}

declare <2 x float> @llvm.exp.v2f32(<2 x float>)
declare <2 x float> @llvm.log.v2f32(<2 x float>)
declare <2 x float> @llvm.sin.v2f32(<2 x float>)
declare <2 x float> @llvm.pow.v2f32(<2 x float>, <2 x float>)
declare <2 x float> @llvm.minnum.v2f32(<2 x float>, <2 x float>)
declare <2 x float> @llvm.maxnum.v2f32(<2 x float>, <2 x float>)

; A poison lane must not reach a branch.
; CHECK-LABEL: define internal <2 x float> @binade.far_sin.v2f32
; CHECK: freeze <2 x float> %x
; CHECK: br i1
