; RUN: -passes=mem2reg

; CHECK-LABEL: @loop(
; CHECK-NOT:   alloca
; CHECK:       head:
; CHECK-NEXT:  [[SUM:%.*]] = phi float [ 0.0{{.*}}, %entry ], [ %next, %head ]
; CHECK-NEXT:  %next = fadd float [[SUM]], %x
; CHECK:       ret float %next
define float @loop(float %x, i1 %again) {
entry:
  %sum = alloca float
  %scratch = alloca float
  call void @llvm.lifetime.start.p0(ptr %sum)
  store float 0.0, ptr %sum
  br label %head
head:
  store float %x, ptr %scratch
  %old = load float, ptr %sum
  %term = load float, ptr %scratch
  %next = fadd float %old, %term
  store float %next, ptr %sum
  br i1 %again, label %head, label %exit
exit:
  %result = load float, ptr %sum
  ret float %result
}

; CHECK-LABEL: @repeated_and_unreachable_edges(
; CHECK: phi i32 [ undef, %dead ], [ 1, %body ], [ 1, %body ], [ 2, %other ]
define i32 @repeated_and_unreachable_edges(i32 %n) {
entry:
  %v = alloca i32
  br label %body
dead:
  %self = load i32, ptr %v
  store i32 %self, ptr %v
  br label %join
body:
  store i32 1, ptr %v
  switch i32 %n, label %other [ i32 0, label %join  i32 1, label %join ]
other:
  store i32 2, ptr %v
  br label %join
join:
  %r = load i32, ptr %v
  ret i32 %r
}

; CHECK-LABEL: @through_pointer_and_cast(
; CHECK-NEXT:  ret float %x
define float @through_pointer_and_cast(float %x) {
  %v = alloca float, addrspace(5)
  %flat = addrspacecast ptr addrspace(5) %v to ptr
  %reference = alloca ptr
  store ptr %flat, ptr %reference
  %p = load ptr, ptr %reference
  store float %x, ptr %p
  %r = load float, ptr %flat
  ret float %r
}

; CHECK-LABEL: @must_stay(
; CHECK-NEXT:  %volatile = alloca
; CHECK-NEXT:  %punned = alloca
; CHECK-NEXT:  %escapes = alloca
; CHECK-NEXT:  %many = alloca
define i32 @must_stay(float %x, ptr %out, i32 %n) {
  %volatile = alloca float
  %punned = alloca float
  %escapes = alloca ptr
  %many = alloca float, i32 %n
  store volatile float %x, ptr %volatile
  store float %x, ptr %punned
  store ptr %escapes, ptr %out
  store float %x, ptr %many
  %bits = load i32, ptr %punned
  ret i32 %bits
}
