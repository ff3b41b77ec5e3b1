; RUN: -passes=inline-math --max-ulp 4
target triple = "x86_64-pc-linux-gnu"

; CHECK-LABEL: @intrinsic(
; CHECK: [[SINE:%.*]] = phi <2 x double>
; CHECK: [[COSINE:%.*]] = phi <2 x double>
; CHECK: insertvalue {{.*}} [[SINE]], 0
; CHECK: insertvalue {{.*}} [[COSINE]], 1
define { <2 x double>, <2 x double> } @intrinsic(<2 x double> %x) {
  %both = call { <2 x double>, <2 x double> } @llvm.sincos.v2f64(<2 x double> %x)
  ret { <2 x double>, <2 x double> } %both
}

; CHECK-LABEL: @library(
; CHECK: [[SINE:%.*]] = phi float
; CHECK: [[COSINE:%.*]] = phi float
; CHECK: store float [[SINE]], ptr %sine
; CHECK: store float [[COSINE]], ptr %cosine
define void @library(ptr noalias %in, ptr noalias %out, i64 %n, ptr %sine, ptr %cosine) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %source = getelementptr float, ptr %in, i64 %i
  %x = load float, ptr %source
  call void @sincosf(float %x, ptr %sine, ptr %cosine) memory(argmem: write)
  %y = load float, ptr %sine
  %target = getelementptr float, ptr %out, i64 %i
  store float %y, ptr %target
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @pair(
; CHECK: [[SINE:%.*]] = phi <2 x double>
; CHECK-NEXT: [[COSINE:%.*]] = phi <2 x double>
; CHECK-NEXT: fsub <2 x double> [[COSINE]], [[SINE]]
; CHECK-NEXT: ret
define <2 x double> @pair(<2 x double> %x) {
  %cosine = call <2 x double> @llvm.cos.v2f64(<2 x double> %x)
  %sine = call <2 x double> @llvm.sin.v2f64(<2 x double> %x)
  %difference = fsub <2 x double> %cosine, %sine
  ret <2 x double> %difference
}

declare { <2 x double>, <2 x double> } @llvm.sincos.v2f64(<2 x double>)
declare void @sincosf(float, ptr, ptr)
