; RUN: -passes=inline-math
; RUN(BOUNDED): -passes=inline-math --max-ulp 2
; RUN(TIGHT): -passes=inline-math --max-ulp 0.6
target triple = "x86_64-pc-linux-gnu"

; CHECK-LABEL: @approximate(
; CHECK-NOT: @llvm.exp.f32(
; CHECK: ret void
; TIGHT-LABEL: @approximate(
; TIGHT: call afn float @llvm.exp.f32(
; TIGHT: ret void
define void @approximate(ptr noalias %in, ptr noalias %out, i64 %n) {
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
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @strict(
; CHECK: call float @llvm.exp.f32(
; BOUNDED-LABEL: @strict(
; BOUNDED-NOT: @llvm.exp.f32(
; BOUNDED: ret void
define void @strict(ptr noalias %in, ptr noalias %out, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %source = getelementptr float, ptr %in, i64 %i
  %x = load float, ptr %source
  %y = call float @llvm.exp.f32(float %x)
  %target = getelementptr float, ptr %out, i64 %i
  store float %y, ptr %target
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @sets_errno(
; CHECK: call afn float @expf(
; BOUNDED-LABEL: @sets_errno(
; BOUNDED: call afn float @expf(
define void @sets_errno(ptr noalias %in, ptr noalias %out, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %source = getelementptr float, ptr %in, i64 %i
  %x = load float, ptr %source
  %y = call afn float @expf(float %x)
  %target = getelementptr float, ptr %out, i64 %i
  store float %y, ptr %target
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @no_errno(
; CHECK-NOT: @expf(
; CHECK: ret void
define void @no_errno(ptr noalias %in, ptr noalias %out, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %source = getelementptr float, ptr %in, i64 %i
  %x = load float, ptr %source
  %y = call afn float @expf(float %x) memory(none)
  %target = getelementptr float, ptr %out, i64 %i
  store float %y, ptr %target
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @not_builtin(
; CHECK: call {{.*}}@expf(
define void @not_builtin(ptr noalias %in, ptr noalias %out, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %source = getelementptr float, ptr %in, i64 %i
  %x = load float, ptr %source
  %y = call afn float @expf(float %x) nobuiltin memory(none)
  %target = getelementptr float, ptr %out, i64 %i
  store float %y, ptr %target
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @small(
; CHECK: call {{.*}}@llvm.exp.f32(
define void @small(ptr noalias %in, ptr noalias %out, i64 %n) optsize {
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
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @cold(
; CHECK: call {{.*}}@llvm.exp.f32(
define void @cold(ptr noalias %in, ptr noalias %out, i64 %n) cold {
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
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @rare(
; CHECK: call {{.*}}@llvm.exp.f32(
define void @rare(ptr noalias %in, ptr noalias %out, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %rest ]
  %source = getelementptr float, ptr %in, i64 %i
  %x = load float, ptr %source
  %odd = fcmp olt float %x, 0.0
  br i1 %odd, label %rare, label %rest, !prof !{!"branch_weights", i32 1, i32 2000}
rare:
  %e = call afn float @llvm.exp.f32(float %x)
  br label %rest
rest:
  %y = phi float [ %e, %rare ], [ %x, %loop ]
  %target = getelementptr float, ptr %out, i64 %i
  store float %y, ptr %target
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @expected(
; CHECK-NOT: @llvm.exp.f32(
; CHECK: ret void
define void @expected(ptr noalias %in, ptr noalias %out, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %rest ]
  %source = getelementptr float, ptr %in, i64 %i
  %x = load float, ptr %source
  %odd = fcmp olt float %x, 0.0
  %wide = zext i1 %odd to i64
  %hint = call i64 @llvm.expect.i64(i64 %wide, i64 0)
  %taken = icmp ne i64 %hint, 0
  br i1 %taken, label %rest, label %usual
usual:
  %e = call afn float @llvm.exp.f32(float %x)
  br label %rest
rest:
  %y = phi float [ %e, %usual ], [ %x, %loop ]
  %target = getelementptr float, ptr %out, i64 %i
  store float %y, ptr %target
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @unexpected(
; CHECK: call {{.*}}@llvm.exp.f32(
define void @unexpected(ptr noalias %in, ptr noalias %out, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %rest ]
  %source = getelementptr float, ptr %in, i64 %i
  %x = load float, ptr %source
  %odd = fcmp olt float %x, 0.0
  %wide = zext i1 %odd to i64
  %hint = call i64 @llvm.expect.i64(i64 %wide, i64 0)
  %taken = icmp ne i64 %hint, 0
  br i1 %taken, label %rare, label %rest
rare:
  %e = call afn float @llvm.exp.f32(float %x)
  br label %rest
rest:
  %y = phi float [ %e, %rare ], [ %x, %loop ]
  %target = getelementptr float, ptr %out, i64 %i
  store float %y, ptr %target
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @half(
; CHECK: call {{.*}}@llvm.exp.f16(
define void @half(ptr noalias %in, ptr noalias %out, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %source = getelementptr half, ptr %in, i64 %i
  %x = load half, ptr %source
  %y = call afn half @llvm.exp.f16(half %x)
  %target = getelementptr half, ptr %out, i64 %i
  store half %y, ptr %target
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @x87(
; CHECK: call {{.*}}@llvm.exp.f32(
define void @x87(ptr noalias %in, ptr noalias %out, i64 %n) "target-features"="-sse,-sse2" {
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
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @scalar_pow(
; CHECK: call {{.*}}@llvm.pow.f32(
define void @scalar_pow(ptr noalias %in, ptr noalias %out, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %source = getelementptr float, ptr %in, i64 %i
  %x = load float, ptr %source
  call void @report()
  %y = call afn float @llvm.pow.f32(float %x, float %x)
  %target = getelementptr float, ptr %out, i64 %i
  store float %y, ptr %target
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @recurrence(
; CHECK: call afn float @llvm.exp.f32(
define float @recurrence(float %start) {
entry:
  br label %loop
loop:
  %x = phi float [ %start, %entry ], [ %y, %loop ]
  %y = call afn float @llvm.exp.f32(float %x)
  %more = fcmp olt float %y, 1.0e3
  br i1 %more, label %loop, label %done
done:
  ret float %y
}

; CHECK-LABEL: @outside_loops(
; CHECK-NEXT: call afn float @llvm.exp.f32(
define float @outside_loops(float %x) {
  %y = call afn float @llvm.exp.f32(float %x)
  ret float %y
}

; CHECK-LABEL: @vector(
; CHECK-NOT: @llvm.exp.v4f32(
; CHECK: ret <4 x float>
define <4 x float> @vector(<4 x float> %x) {
  %y = call afn <4 x float> @llvm.exp.v4f32(<4 x float> %x)
  ret <4 x float> %y
}

; CHECK-LABEL: @scalable(
; CHECK-NOT: @llvm.exp.nxv4f32(
; CHECK: @llvm.sin.nxv4f32(
define <vscale x 4 x float> @scalable(<vscale x 4 x float> %x) {
  %e = call afn <vscale x 4 x float> @llvm.exp.nxv4f32(<vscale x 4 x float> %x)
  %y = call afn <vscale x 4 x float> @llvm.sin.nxv4f32(<vscale x 4 x float> %e)
  ret <vscale x 4 x float> %y
}

declare float @llvm.exp.f32(float)
declare half @llvm.exp.f16(half)
declare <4 x float> @llvm.exp.v4f32(<4 x float>)
declare <vscale x 4 x float> @llvm.exp.nxv4f32(<vscale x 4 x float>)
declare <vscale x 4 x float> @llvm.sin.nxv4f32(<vscale x 4 x float>)
declare float @llvm.pow.f32(float, float)
declare i64 @llvm.expect.i64(i64, i64)
declare float @expf(float)
declare void @report()
