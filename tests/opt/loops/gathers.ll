; RUN: -passes=loops
target triple = "x86_64-pc-linux-gnu"

; CHECK: define void @indexed({{.*}}) {{.*}}"target-features"="+avx2,+prefer-no-gather"
define void @indexed(ptr noalias %y, ptr %x, ptr %list, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %entry.at = getelementptr i32, ptr %list, i64 %i
  %index = load i32, ptr %entry.at
  %wide = sext i32 %index to i64
  %from = getelementptr double, ptr %x, i64 %wide
  %value = load double, ptr %from
  %twice = fmul double %value, 2.0
  %to = getelementptr double, ptr %y, i64 %i
  store double %twice, ptr %to
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; It can still be inlined anywhere.
; CHECK: define void @in_order({{.*}}) #0
define void @in_order(ptr %y, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr double, ptr %y, i64 %i
  %value = load double, ptr %at
  %twice = fmul double %value, 2.0
  store double %twice, ptr %at
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

attributes #0 = { "target-cpu"="cascadelake" "target-features"="+avx2" }
