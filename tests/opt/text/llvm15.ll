; RUN: -passes=instcombine
; LLVM: 15
; LLVM 15 wants consecutive numbers, in block addresses too, and has no `splat`.

; CHECK: @targets = constant [1 x ptr] [ptr blockaddress(@jump, %3)]
@targets = constant [1 x ptr] [ptr blockaddress(@jump, %5)]

; CHECK-LABEL: @jump(
; CHECK-NEXT: indirectbr ptr %1, [label %3]
; CHECK: fmul <2 x float> %0, <float 2.500000e-01, float 2.500000e-01>
; CHECK-NOT: uselistorder
define <2 x float> @jump(<2 x float> %0, ptr %1) {
  %3 = fneg <2 x float> %0
  %4 = fneg <2 x float> %3
  indirectbr ptr %1, [label %5]
5:
  %6 = fdiv <2 x float> %4, <float 4.0, float 4.0>
  %7 = fadd <2 x float> %6, %4
  ret <2 x float> %7
  uselistorder <2 x float> %4, { 1, 0 }
}

!llvm.ident = !{!0}
!0 = !{!"clang version 15.0.7"}
