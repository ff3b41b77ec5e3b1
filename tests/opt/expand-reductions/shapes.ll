; RUN: -passes=expand-reductions

; CHECK-LABEL: @ordered(
; CHECK-NEXT: [[A:%.*]] = extractelement <2 x float> %v, i64 0
; CHECK-NEXT: [[S:%.*]] = fadd nnan float %start, [[A]]
; CHECK-NEXT: [[B:%.*]] = extractelement <2 x float> %v, i64 1
; CHECK-NEXT: fadd nnan float [[S]], [[B]]
define float @ordered(float %start, <2 x float> %v) {
  %r = call nnan float @llvm.vector.reduce.fadd.v2f32(float %start, <2 x float> %v)
  ret float %r
}

; CHECK-LABEL: @odd_tree(
; CHECK-NEXT: [[ODD:%.*]] = extractelement <3 x float> %v, i64 2
; CHECK-NEXT: [[UP:%.*]] = shufflevector <3 x float> %v, <3 x float> poison, <3 x i32> <i32 1, i32 poison, i32 poison>
; CHECK-NEXT: [[PAIR:%.*]] = fmul reassoc <3 x float> %v, [[UP]]
; CHECK-NEXT: [[FIRST:%.*]] = extractelement <3 x float> [[PAIR]], i64 0
; CHECK-NEXT: [[ALL:%.*]] = fmul reassoc float [[FIRST]], [[ODD]]
; CHECK-NEXT: fmul reassoc float %start, [[ALL]]
define float @odd_tree(float %start, <3 x float> %v) {
  %r = call reassoc float @llvm.vector.reduce.fmul.v3f32(float %start, <3 x float> %v)
  ret float %r
}

; CHECK-LABEL: @largest(
; CHECK-COUNT-2: call <4 x double> @llvm.maximum.v4f64(
; CHECK-NEXT: extractelement
define double @largest(<4 x double> %v) {
  %r = call double @llvm.vector.reduce.fmaximum.v4f64(<4 x double> %v)
  ret double %r
}

; CHECK-LABEL: @scalable(
; CHECK-NEXT: call i32 @llvm.vector.reduce.add
define i32 @scalable(<vscale x 4 x i32> %v) {
  %r = call i32 @llvm.vector.reduce.add.nxv4i32(<vscale x 4 x i32> %v)
  ret i32 %r
}
