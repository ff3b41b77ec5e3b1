; RUN: -passes=inline-math
; RUN(ROUGH): -passes=inline-math --max-ulp 2000
target triple = "x86_64-pc-linux-gnu"

; Flags promise nothing that the expansion relies on, and its own code has none.
; CHECK-LABEL: @flagged(
; CHECK-NOT: {{ (fast|reassoc|contract|nnan) }}
; CHECK: ret
; CHECK: call void @binade.log.v4f32
define <2 x float> @flagged(<2 x float> %x) {
  %y = call fast <2 x float> @llvm.log.v2f32(<2 x float> %x)
  ret <2 x float> %y
}

; CHECK-LABEL: @without_fma(
; CHECK-NOT: @llvm.fma
; CHECK: ret
define <2 x float> @without_fma(<2 x float> %x) {
  %y = call afn <2 x float> @llvm.exp.v2f32(<2 x float> %x)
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
  %y = call afn <2 x float> @llvm.exp.v2f32(<2 x float> %x)
  ret <2 x float> %y
}

; CHECK-LABEL: @constant_base(
; CHECK-NOT: fdiv
; CHECK: ret
define <2 x double> @constant_base(<2 x double> %x) {
  %y = call afn <2 x double> @llvm.pow.v2f64(<2 x double> splat (double 3.0), <2 x double> %x)
  ret <2 x double> %y
}

; CHECK-LABEL: @cube(
; CHECK-NEXT: fmul <4 x float> %x, %x
; CHECK-NEXT: fmul
; CHECK-NEXT: ret
define <4 x float> @cube(<4 x float> %x) {
  %y = call afn <4 x float> @llvm.pow.v4f32(<4 x float> %x, <4 x float> splat (float 3.0))
  ret <4 x float> %y
}

; `y` may be 3, so both calls take the general formula.
; CHECK-LABEL: @cube_beside_any_power(
; CHECK: call void [[POW:@binade.pow[^(]*]](
; CHECK: call void [[POW]](
define <2 x float> @cube_beside_any_power(<2 x float> %x, <2 x float> %y) {
  %cube = call afn <2 x float> @llvm.pow.v2f32(<2 x float> %x, <2 x float> splat (float 3.0))
  %power = call afn <2 x float> @llvm.pow.v2f32(<2 x float> %x, <2 x float> %y)
  %difference = fsub <2 x float> %cube, %power
  ret <2 x float> %difference
}

; CHECK-LABEL: @proven_range(
; CHECK-NOT: {{br i1|@binade}}
; CHECK: ret
define <2 x float> @proven_range(<2 x i8> %n) {
  %x = sitofp <2 x i8> %n to <2 x float>
  %y = call afn <2 x float> @llvm.sin.v2f32(<2 x float> %x)
  ret <2 x float> %y
}

; CHECK-LABEL: @unsafe_math(
; CHECK-NOT: unsafe-fp-math
; CHECK: ret
define <2 x float> @unsafe_math(<2 x float> %x) "unsafe-fp-math"="true" {
  %y = call afn <2 x float> @llvm.exp.v2f32(<2 x float> %x)
  ret <2 x float> %y
}
