; RUN: -passes=loops
target triple = "x86_64-pc-linux-gnu"

; The level decays into a buffer, which the math reads as vectors.
; CHECK-LABEL: @decay(
; CHECK: alloca [256 x i8], align 64
; CHECK: fmul float %{{.*}}, 5.0
; CHECK: @binade.lanes.sin.v{{[0-9]+}}f32
define void @decay(ptr %y, i64 %n, float %start) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %level = phi float [ %start, %entry ], [ %lower, %loop ]
  %lower = fmul float %level, 0.5
  %s = call afn float @llvm.sin.f32(float %lower)
  %p = getelementptr float, ptr %y, i64 %i
  store float %s, ptr %p
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; The call may change the input or throw. So the last stage loads again before it calls.
; CHECK-LABEL: @reported(
; CHECK: @binade.lanes.exp.v{{[0-9]+}}f32
; CHECK: bitcast float %{{.*}} to i32
; CHECK: icmp eq i32
; CHECK: invoke void @report(
; CHECK-NEXT: unwind label %thrown
; CHECK: thrown:
; CHECK-NEXT: phi i64
define i64 @reported(ptr %x, i64 %n) #0 personality ptr @report {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %p = getelementptr float, ptr %x, i64 %i
  %v = load float, ptr %p
  %e = call afn float @llvm.exp.f32(float %v)
  %t = call afn float @llvm.sin.f32(float %e)
  invoke void @report(float %t) to label %latch unwind label %thrown
latch:
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i64 -1
thrown:
  %pad = landingpad { ptr, i32 } cleanup
  ret i64 %i
}

; A call that may never return must find the stores of all earlier iterations made.
; CHECK-LABEL: @drawn(
; CHECK-NOT: x float>
define void @drawn(ptr noalias %y, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %v = call float @draw()
  %e = call afn float @llvm.sin.f32(float %v)
  %p = getelementptr float, ptr %y, i64 %i
  store float %e, ptr %p
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; CHECK-LABEL: @fed_back(
; CHECK-NOT: x float>
; CHECK: ret float
define float @fed_back(i64 %n, float %start) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %state = phi float [ %start, %entry ], [ %s, %loop ]
  %s = call afn float @llvm.sin.f32(float %state)
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret float %s
}

declare void @report(float)
declare float @draw()
declare float @llvm.exp.f32(float)
declare float @llvm.sin.f32(float)
attributes #0 = { "target-cpu"="x86-64-v3" }
