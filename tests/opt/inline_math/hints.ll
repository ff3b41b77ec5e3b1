; RUN: -passes=inline-math
target triple = "x86_64-pc-linux-gnu"

; CHECK-LABEL: @long(
; CHECK: label %done, !llvm.loop [[LONG:![0-9]+]]
define void @long(ptr noalias %in, ptr noalias %out, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %source = getelementptr float, ptr %in, i64 %i
  %x = load float, ptr %source
  %y = call afn float @llvm.exp.f32(float %x)
  %target = getelementptr float, ptr %out, i64 %i
  store float %y, ptr %target
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done, !llvm.loop !0
done:
  ret void
}

; CHECK-LABEL: @short(
; CHECK: label %done{{$}}
define void @short(ptr noalias %in, ptr noalias %out, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %source = getelementptr float, ptr %in, i64 %i
  %x = load float, ptr %source
  %y = call afn float @llvm.exp.f32(float %x)
  %target = getelementptr float, ptr %out, i64 %i
  store float %y, ptr %target
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, 32
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @users_choice(
; CHECK: label %done, !llvm.loop !2{{$}}
define void @users_choice(ptr noalias %in, ptr noalias %out, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %source = getelementptr float, ptr %in, i64 %i
  %x = load float, ptr %source
  %y = call afn float @llvm.exp.f32(float %x)
  %target = getelementptr float, ptr %out, i64 %i
  store float %y, ptr %target
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done, !llvm.loop !2
done:
  ret void
}

; CHECK-LABEL: @nested(
; CHECK: label %rest, !llvm.loop [[INNER:![0-9]+]]
; CHECK: label %done, !llvm.loop [[OUTER:![0-9]+]]
define void @nested(ptr noalias %in, ptr noalias %out, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %rest ]
  %source = getelementptr float, ptr %in, i64 %i
  %x = load float, ptr %source
  br label %inner
inner:
  %k = phi i32 [ 0, %loop ], [ %step, %inner ]
  %old = phi float [ %x, %loop ], [ %y, %inner ]
  %y = call afn float @llvm.exp.f32(float %old)
  %step = add i32 %k, 1
  %again = icmp ne i32 %step, 3
  br i1 %again, label %inner, label %rest
rest:
  %target = getelementptr float, ptr %out, i64 %i
  store float %y, ptr %target
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

declare float @llvm.exp.f32(float)

; CHECK: [[LONG]] = distinct !{[[LONG]], !1, !{!"llvm.loop.interleave.count", i32 4}}
; CHECK: [[INNER]] = distinct !{[[INNER]], !{!"llvm.loop.unroll.full"}}
; CHECK: [[OUTER]] = distinct !{[[OUTER]], !{!"llvm.loop.interleave.count", i32 4}}
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
!2 = distinct !{!2, !3}
!3 = !{!"llvm.loop.interleave.count", i32 2}
