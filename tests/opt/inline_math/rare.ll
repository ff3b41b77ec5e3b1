; RUN: -passes=inline-math
target triple = "x86_64-pc-linux-gnu"

; A poison lane must not reach the branch, and no vector is passed in a register.
; CHECK-LABEL: @wide(
; CHECK: freeze <16 x double> %x
; CHECK: br i1 {{.*}} !prof
; CHECK: ret
; CHECK: store <16 x double>
; CHECK-NEXT: call void [[COS:@binade.cos.v4f64[^(]*]](ptr %{{.*}}, i32 16)
; CHECK-NEXT: load <16 x double>
define <16 x double> @wide(<16 x double> %x) "target-cpu"="x86-64-v3" {
  %y = call afn <16 x double> @llvm.cos.v16f64(<16 x double> %x)
  ret <16 x double> %y
}

; Another width shares that copy.
; CHECK-LABEL: @narrower(
; CHECK: call void [[COS]](ptr %{{.*}}, i32 8)
define <8 x double> @narrower(<8 x double> %x) "target-cpu"="x86-64-v3" {
  %y = call afn <8 x double> @llvm.cos.v8f64(<8 x double> %x)
  ret <8 x double> %y
}

; No lane of a register is left to chance.
; CHECK-LABEL: @odd(
; CHECK: shufflevector <3 x float> {{.*}} <i32 0, i32 1, i32 2, i32 2>
; CHECK: call void @binade.exp.v4f32{{.*}}, i32 4)
define <3 x float> @odd(<3 x float> %x) {
  %y = call afn <3 x float> @llvm.exp.v3f32(<3 x float> %x)
  ret <3 x float> %y
}

; The call before the loop must give what the one inside gives.
; CHECK-LABEL: @one_value(
; CHECK-NOT: @llvm.log
; CHECK: call double [[LOG:@binade.log.f64[^(]*]](
; CHECK-NOT: @llvm.log
; CHECK: ret void
; CHECK: call double [[LOG]](
define void @one_value(ptr %values, i64 %n, double %least) {
entry:
  %edge = call afn double @llvm.log.f64(double %least)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %place = getelementptr double, ptr %values, i64 %i
  %x = load double, ptr %place
  %y = call afn double @llvm.log.f64(double %x)
  %above = fsub double %y, %edge
  store double %above, ptr %place
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
