; RUN: -passes=loops
target triple = "x86_64-pc-linux-gnu"

; The products of a split sum are fused.
; CHECK-LABEL: @dot(
; CHECK: phi <32 x float>
; CHECK: call {{.*}}<32 x float> @llvm.fmuladd.v32f32
; CHECK: @llvm.masked.load.v8f32
define float @dot(ptr %x, i64 %n, float %start) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi float [ %start, %entry ], [ %more, %loop ]
  %p = getelementptr float, ptr %x, i64 %i
  %v = load float, ptr %p
  %square = fmul float %v, %v
  %more = fadd reassoc float %sum, %square
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret float %more
}

; CHECK-LABEL: @ordered(
; CHECK-NOT: x float>
define float @ordered(ptr %x, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi float [ 0.0, %entry ], [ %more, %loop ]
  %p = getelementptr float, ptr %x, i64 %i
  %v = load float, ptr %p
  %more = fadd float %sum, %v
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret float %more
}

; No liberty covers a product.
; CHECK-LABEL: @product(
; CHECK-NOT: x float>
define float @product(ptr %x, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %all = phi float [ 1.0, %entry ], [ %more, %loop ]
  %p = getelementptr float, ptr %x, i64 %i
  %v = load float, ptr %p
  %more = fmul reassoc float %all, %v
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret float %more
}

; A search reads ahead only within the page, and only while no exception traps.
; CHECK-LABEL: @search(
; CHECK: @llvm.x86.sse.stmxcsr
; CHECK: and i64 %{{.*}}, 4095
; CHECK: @binade.lanes.exp.v{{[0-9]+}}f32
define i64 @search(ptr %x) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr float, ptr %x, i64 %i
  %v = load float, ptr %p
  %e = call afn float @llvm.exp.f32(float %v)
  %next = add i64 %i, 1
  %done = fcmp ogt float %e, 2.0
  br i1 %done, label %exit, label %loop
exit:
  ret i64 %i
}

; Each iteration reads what the fourth before it wrote.
; CHECK-LABEL: @four_apart(
; CHECK-NOT: <8 x float>
; CHECK: @binade.lanes.exp.v4f32
; CHECK-NOT: <8 x float>
define void @four_apart(ptr %x, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr float, ptr %x, i64 %i
  %q = getelementptr float, ptr %p, i64 4
  %v = load float, ptr %p
  %e = call afn float @llvm.exp.f32(float %v)
  store float %e, ptr %q
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; Two stores to one place become one.
; CHECK-LABEL: @clamped(
; CHECK: select <32 x i1>
; CHECK: store <32 x float>
; CHECK-NOT: @llvm.masked.store.v32f32
define void @clamped(ptr %x, i64 %n, float %low) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %p = getelementptr float, ptr %x, i64 %i
  %v = load float, ptr %p
  %scaled = fmul float %v, 3.0
  store float %scaled, ptr %p
  %is_low = fcmp olt float %scaled, %low
  br i1 %is_low, label %clamp, label %latch
clamp:
  store float %low, ptr %p
  br label %latch
latch:
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; A choice of arrays is two masked loads, and no gather.
; CHECK-LABEL: @chosen(
; CHECK: @llvm.masked.load.v32f32
; CHECK: @llvm.masked.load.v32f32
; CHECK-NOT: gather
define void @chosen(ptr noalias %x, ptr %above, ptr %below, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr float, ptr %x, i64 %i
  %v = load float, ptr %p
  %is_above = fcmp ogt float %v, 0.0
  %array = select i1 %is_above, ptr %above, ptr %below
  %q = getelementptr float, ptr %array, i64 %i
  %w = load float, ptr %q
  %product = fmul float %v, %w
  store float %product, ptr %p
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; A loop that stays scalar gets no branch for its choice.
; CHECK-LABEL: @chosen_in_turn(
; CHECK: select i1 %is_above, ptr %above, ptr %below
; CHECK-NEXT: getelementptr
; CHECK-NEXT: load float
define float @chosen_in_turn(ptr %above, ptr %below, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %v = phi float [ 1.0, %entry ], [ %product, %loop ]
  %is_above = fcmp ogt float %v, 0.0
  %array = select i1 %is_above, ptr %above, ptr %below
  %q = getelementptr float, ptr %array, i64 %i
  %w = load float, ptr %q
  %product = fmul float %v, %w
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret float %product
}

; The slow path of a complex product comes back, so no load need stop at the end of a page. The
; parts come apart within the halves of a register.
; CHECK-LABEL: @squares(
; CHECK-NOT: 4095
; CHECK: shufflevector <{{.*}} x float> {{.*}} <i32 0, i32 2, i32 8, i32 10, i32 4, i32 6, i32 12, i32 14
; CHECK-NOT: 4095
; CHECK: ret void
define void @squares(ptr %z, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %join ]
  %p = getelementptr <2 x float>, ptr %z, i64 %i
  %pair = load <2 x float>, ptr %p, align 4
  %re = extractelement <2 x float> %pair, i64 0
  %im = extractelement <2 x float> %pair, i64 1
  %product = fmul float %re, %im
  %quick = insertelement <2 x float> %pair, float %product, i64 1
  %is.nan = fcmp uno float %product, 0.0
  br i1 %is.nan, label %rare, label %join, !prof !{!"branch_weights", i32 1, i32 1048575}
rare:
  %slow = call <2 x float> @__mulsc3(float %re, float %im, float %re, float %im) nounwind memory(none)
  br label %join
join:
  %result = phi <2 x float> [ %quick, %loop ], [ %slow, %rare ]
  store <2 x float> %result, ptr %p, align 4
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; LLVM would narrow the lanes of a splat of `i1`, and those of the mask with it.
; CHECK-LABEL: @flagged(
; CHECK: @llvm.arithmetic.fence.v32f32
; CHECK-NOT: and <32 x i1>
; CHECK: and <32 x i32>
define void @flagged(ptr %x, i64 %n, i1 %is.on) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr float, ptr %x, i64 %i
  %v = load float, ptr %p
  %is.low = fcmp olt float %v, 1.0
  %both = and i1 %is.low, %is.on
  %result = select i1 %both, float 0.0, float %v
  store float %result, ptr %p
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; AVX2 converts no 64-bit lanes, so the gate checks that the counter fits in 32.
; CHECK-LABEL: @ramp(
; CHECK: icmp ult i64 {{.*}}, 2147483648
; CHECK: sitofp <{{.*}} x i32>
define void @ramp(ptr %x, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr float, ptr %x, i64 %i
  %time = uitofp i64 %i to float
  %v = fmul float %time, 0.5
  store float %v, ptr %p
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; Each row reads the results so far, so the original adds the newest.
; CHECK-LABEL: @triangular(
; CHECK: call i64 @llvm.usub.sat.i64(i64 {{.*}}, i64 6)
; CHECK: fadd reassoc <32 x float>
define void @triangular(ptr %x, i64 %n) #0 {
entry:
  br label %row
row:
  %i = phi i64 [ 1, %entry ], [ %i.next, %done ]
  br label %term
term:
  %k = phi i64 [ 0, %row ], [ %k.next, %term ]
  %sum = phi float [ 0.0, %row ], [ %more, %term ]
  %from = getelementptr float, ptr %x, i64 %k
  %v = load float, ptr %from
  %more = fadd reassoc float %sum, %v
  %k.next = add i64 %k, 1
  %is.last = icmp eq i64 %k.next, %i
  br i1 %is.last, label %done, label %term
done:
  %to = getelementptr float, ptr %x, i64 %i
  store float %more, ptr %to
  %i.next = add i64 %i, 1
  %is.over = icmp eq i64 %i.next, %n
  br i1 %is.over, label %exit, label %row
exit:
  ret void
}

; CHECK-LABEL: @forbidden(
; CHECK-NOT: x float>
; CHECK: ret void
define void @forbidden(ptr %x, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr float, ptr %x, i64 %i
  %v = load float, ptr %p
  %e = call afn float @llvm.exp.f32(float %v)
  store float %e, ptr %p
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop, !llvm.loop !0
exit:
  ret void
}

declare float @llvm.exp.f32(float)
declare <2 x float> @__mulsc3(float, float, float, float)
attributes #0 = { "target-cpu"="x86-64-v3" }
!0 = distinct !{!0, !{!"llvm.loop.vectorize.width", i32 1}}
