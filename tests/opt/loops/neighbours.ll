; RUN: -passes=loops
target triple = "x86_64-pc-linux-gnu"

; CHECK-LABEL: @triple(
; CHECK-COUNT-3: load float
; CHECK: @binade.lanes.exp.v4f32
; CHECK-NOT: @llvm.exp
; CHECK-COUNT-3: store float
define void @triple(ptr %r) {
  %red = load float, ptr %r
  %x = call afn float @llvm.exp.f32(float %red)
  store float %x, ptr %r
  %g = getelementptr float, ptr %r, i64 1
  %green = load float, ptr %g
  %y = call afn float @llvm.exp.f32(float %green)
  store float %y, ptr %g
  %b = getelementptr float, ptr %r, i64 2
  %blue = load float, ptr %b
  %z = call afn float @llvm.exp.f32(float %blue)
  store float %z, ptr %b
  ret void
}

; The store might change the second input.
; CHECK-LABEL: @pair(
; CHECK: @binade.lanes.sin.v2f64
; CHECK: store double
; CHECK: %second = load double
; CHECK: icmp eq i64
; CHECK: %y = call afn double @llvm.sin.f64(double %second)
; CHECK: phi double
define double @pair(ptr %out, ptr %in, double %first) {
  %x = call afn double @llvm.sin.f64(double %first)
  store double %x, ptr %out
  %second = load double, ptr %in
  %y = call afn double @llvm.sin.f64(double %second)
  ret double %y
}

; One waits for another, one is strict, and one comes after a call that may not return.
; CHECK-LABEL: @apart(
; CHECK-NOT: x float>
; CHECK: ret float
define float @apart(float %a, float %b, float %c) {
  %x = call afn float @llvm.exp.f32(float %a)
  %y = call afn float @llvm.exp.f32(float %x)
  %strict = call float @llvm.exp.f32(float %b)
  call void @report(float %y, float %strict)
  %z = call afn float @llvm.exp.f32(float %c)
  ret float %z
}

declare void @report(float, float)
declare float @llvm.exp.f32(float)
declare double @llvm.sin.f64(double)
