; RUN: -passes=dce
target triple = "x86_64-pc-linux-gnu"

; CHECK-LABEL: @chain(
; CHECK-NEXT: %1 = load volatile float
; CHECK-NEXT: call float @logf
; CHECK-NEXT: ret void
define void @chain(ptr %p) {
  %1 = load float, ptr %p
  %2 = call float @llvm.sqrt.f32(float %1)
  %3 = fadd float %2, %1
  %4 = load volatile float, ptr %p
  %5 = call float @logf(float %4)
  %6 = call float @logf(float %4) memory(none)
  ret void
}

declare float @llvm.sqrt.f32(float)
declare float @logf(float)
