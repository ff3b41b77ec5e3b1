; RUN: -passes=partial-inliner

define i32 @checked(i32 %x, i32 %y) {
entry:
  %negative = icmp slt i32 %x, 0
  br i1 %negative, label %complain, label %divide, !prof !0
complain:
  call void @log(i32 %x)
  call void @log(i32 %y)
  br label %done
divide:
  %zero = icmp eq i32 %y, 0
  br i1 %zero, label %fail, label %done, !prof !0
fail:
  call void @log(i32 %x)
  call void @log(i32 0)
  unreachable
done:
  %r = phi i32 [ -1, %complain ], [ %y, %divide ]
  ret i32 %r
}

; CHECK-LABEL: define i32 @caller(
; CHECK-DAG: call i32 @checked.part.1(i32 %a, i32 %b)
; CHECK-DAG: call i32 @checked.part.2(i32 %a)
; CHECK-LABEL: define i32 @small(
; CHECK-NEXT: call i32 @checked(
define i32 @caller(i32 %a, i32 %b) {
  %r = call i32 @checked(i32 %a, i32 %b)
  ret i32 %r
}

define i32 @small(i32 %a, i32 %b) optsize {
  %r = call i32 @checked(i32 %a, i32 %b)
  ret i32 %r
}

declare void @log(i32)
!0 = !{!"branch_weights", i32 1, i32 2000}
