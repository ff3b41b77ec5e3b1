; RUN: -passes=loops
target triple = "x86_64-pc-linux-gnu"

; Each lane adds one column in its order, which needs no flag.
; CHECK-LABEL: @columns(
; CHECK: load <32 x float>
; CHECK: fadd <32 x float>
; CHECK: store <32 x float>
define void @columns(ptr noalias %sums, ptr %matrix, i64 %rows, i64 %width) #0 {
entry:
  br label %column
column:
  %j = phi i64 [ 0, %entry ], [ %j.next, %done ]
  br label %row
row:
  %i = phi i64 [ 0, %column ], [ %i.next, %row ]
  %sum = phi float [ 0.0, %column ], [ %more, %row ]
  %start = mul i64 %i, %width
  %index = add i64 %start, %j
  %from = getelementptr float, ptr %matrix, i64 %index
  %value = load float, ptr %from
  %more = fadd float %sum, %value
  %i.next = add i64 %i, 1
  %is.last = icmp eq i64 %i.next, %rows
  br i1 %is.last, label %done, label %row
done:
  %to = getelementptr float, ptr %sums, i64 %j
  store float %more, ptr %to
  %j.next = add i64 %j, 1
  %is.over = icmp eq i64 %j.next, %width
  br i1 %is.over, label %exit, label %column
exit:
  ret void
}

; The index may wrap between two lanes, so each round checks that their elements are neighbours.
; CHECK-LABEL: @wrapping(
; CHECK: [[LAST:%.*]] = add i32 [[FIRST:%.*]], 31
; CHECK: icmp sle i32 [[FIRST]], [[LAST]]
; CHECK: load <32 x float>
define void @wrapping(ptr noalias %sums, ptr %samples, i32 %taps, i32 %count) #0 {
entry:
  br label %output
output:
  %j = phi i32 [ 0, %entry ], [ %j.next, %done ]
  br label %tap
tap:
  %i = phi i32 [ 0, %output ], [ %i.next, %tap ]
  %sum = phi float [ 0.0, %output ], [ %more, %tap ]
  %index = add i32 %i, %j
  %wide = sext i32 %index to i64
  %from = getelementptr float, ptr %samples, i64 %wide
  %value = load float, ptr %from
  %more = fadd float %sum, %value
  %i.next = add i32 %i, 1
  %is.last = icmp eq i32 %i.next, %taps
  br i1 %is.last, label %done, label %tap
done:
  %place = sext i32 %j to i64
  %to = getelementptr float, ptr %sums, i64 %place
  store float %more, ptr %to
  %j.next = add nsw i32 %j, 1
  %is.over = icmp eq i32 %j.next, %count
  br i1 %is.over, label %exit, label %output
exit:
  ret void
}

; A lane that has converged keeps its value while the others go on.
; CHECK-LABEL: @halving(
; CHECK: fmul <16 x float>
; CHECK: select <16 x i1>
; CHECK: @llvm.vector.reduce.or
define void @halving(ptr %x, i64 %count) #0 {
entry:
  br label %element
element:
  %j = phi i64 [ 0, %entry ], [ %j.next, %done ]
  %at = getelementptr float, ptr %x, i64 %j
  %first = load float, ptr %at
  br label %round
round:
  %value = phi float [ %first, %element ], [ %half, %round ]
  %half = fmul float %value, 0.5
  %is.large = fcmp ogt float %half, 1.0
  br i1 %is.large, label %round, label %done
done:
  store float %half, ptr %at
  %j.next = add i64 %j, 1
  %is.over = icmp eq i64 %j.next, %count
  br i1 %is.over, label %exit, label %element
exit:
  ret void
}

attributes #0 = { "target-cpu"="x86-64-v3" }
