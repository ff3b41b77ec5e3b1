; RUN: -passes=inline-math -mattr=+avx2
; LLVM: 15
target triple = "x86_64-pc-linux-gnu"

; CHECK-LABEL: @runs_again(
; CHECK: [[EVIDENCE:%.*]] = alloca i32
; CHECK-NOT: @binade.far
; CHECK: store float
; CHECK: load i32, ptr [[EVIDENCE]]
; CHECK: call float @binade.far_sin.f32
; CHECK-SAME: "vector-function-abi-variant"="_ZGV_LLVM_N2vv{{.*}}N4vv{{.*}}N8vv
; CHECK: store float
define void @runs_again(ptr noalias %in, ptr noalias %out, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %source = getelementptr float, ptr %in, i64 %i
  %x = load float, ptr %source
  %y = call afn float @llvm.sin.f32(float %x)
  %target = getelementptr float, ptr %out, i64 %i
  store float %y, ptr %target
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @may_overlap(
; CHECK-NOT: alloca
; CHECK: call float @binade.far_sin.f32
; CHECK: ret void
define void @may_overlap(ptr %in, ptr %out, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %source = getelementptr float, ptr %in, i64 %i
  %x = load float, ptr %source
  %y = call afn float @llvm.sin.f32(float %x)
  %target = getelementptr float, ptr %out, i64 %i
  store float %y, ptr %target
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @in_place(
; CHECK-NOT: alloca
; CHECK: call float @binade.far_sin.f32
; CHECK: ret void
define void @in_place(ptr noalias %in, ptr noalias %out, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %source = getelementptr float, ptr %in, i64 %i
  %x = load float, ptr %source
  %y = call afn float @llvm.sin.f32(float %x)
  store float %y, ptr %source
  %target = getelementptr float, ptr %out, i64 %i
  store float %y, ptr %target
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @volatile(
; CHECK-NOT: alloca
; CHECK: call float @binade.far_sin.f32
; CHECK: ret void
define void @volatile(ptr noalias %in, ptr noalias %out, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %source = getelementptr float, ptr %in, i64 %i
  %x = load float, ptr %source
  %y = call afn float @llvm.sin.f32(float %x)
  store volatile float %y, ptr %out
  %target = getelementptr float, ptr %out, i64 %i
  store float %y, ptr %target
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @calls_out(
; CHECK-NOT: alloca
; CHECK: call float @binade.far_sin.f32
; CHECK: ret void
define void @calls_out(ptr noalias %in, ptr noalias %out, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %source = getelementptr float, ptr %in, i64 %i
  %x = load float, ptr %source
  %y = call afn float @llvm.sin.f32(float %x)
  call void @report()
  %target = getelementptr float, ptr %out, i64 %i
  store float %y, ptr %target
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @chooses_an_address(
; CHECK-NOT: alloca
; CHECK: call float @binade.far_sin.f32
; CHECK: ret void
define void @chooses_an_address(ptr noalias %in, ptr noalias %out, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %source = getelementptr float, ptr %in, i64 %i
  %x = load float, ptr %source
  %s = call afn float @llvm.sin.f32(float %x)
  %index = fptosi float %s to i64
  %entry.address = getelementptr float, ptr %in, i64 %index
  %y = load float, ptr %entry.address
  %target = getelementptr float, ptr %out, i64 %i
  store float %y, ptr %target
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @chooses_a_path(
; CHECK-NOT: alloca
; CHECK: call float @binade.far_sin.f32
; CHECK: ret void
define void @chooses_a_path(ptr noalias %in, ptr noalias %out, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %rest ]
  %source = getelementptr float, ptr %in, i64 %i
  %x = load float, ptr %source
  %y = call afn float @llvm.sin.f32(float %x)
  %positive = fcmp ogt float %y, 0.0
  br i1 %positive, label %note, label %rest
note:
  store float %x, ptr %out
  br label %rest
rest:
  %target = getelementptr float, ptr %out, i64 %i
  store float %y, ptr %target
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

declare float @llvm.sin.f32(float)
declare void @report()

!llvm.ident = !{!0}
!0 = !{!"clang version 15.0.7"}
