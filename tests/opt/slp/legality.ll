; RUN: -passes=slp-vectorizer
target triple = "x86_64-pc-linux-gnu"

; Flags are those that all lanes have, and the second lane's operands are exchanged.
; CHECK-LABEL: @in_place(
; CHECK: [[V:%.*]] = load <2 x double>, ptr %p, align 16
; CHECK-NEXT: [[M:%.*]] = fmul nnan <2 x double> [[V]], <double 2.{{.*}}, double 3.{{.*}}>
; CHECK-NEXT: store <2 x double> [[M]], ptr %p, align 8
; CHECK-NEXT: ret void
define void @in_place(ptr %p) {
  %a = load double, ptr %p, align 16
  %x = fmul fast double %a, 2.0
  store double %x, ptr %p
  %p1 = getelementptr double, ptr %p, i64 1
  %b = load double, ptr %p1
  %y = fmul nnan double 3.0, %b
  store double %y, ptr %p1
  ret void
}

; CHECK-LABEL: @may_overlap(
; CHECK-NOT: x double>
define void @may_overlap(ptr %to, ptr %from) {
  %a = load double, ptr %from
  store double %a, ptr %to
  %from1 = getelementptr double, ptr %from, i64 1
  %b = load double, ptr %from1
  %to1 = getelementptr double, ptr %to, i64 1
  store double %b, ptr %to1
  ret void
}

; CHECK-LABEL: @apart(
; CHECK: store <2 x double>
define void @apart(ptr noalias %to, ptr %from) {
  %a = load double, ptr %from
  store double %a, ptr %to
  %from1 = getelementptr double, ptr %from, i64 1
  %b = load double, ptr %from1
  %to1 = getelementptr double, ptr %to, i64 1
  store double %b, ptr %to1
  ret void
}

; Without nsw, the index after 2147483647 is not the next element.
; CHECK-LABEL: @index_may_wrap(
; CHECK-NOT: x i64>
define void @index_may_wrap(ptr %p, i32 %i) {
  %j = add i32 %i, 1
  %p0 = getelementptr i64, ptr %p, i32 %i
  %p1 = getelementptr i64, ptr %p, i32 %j
  store i64 1, ptr %p0
  store i64 2, ptr %p1
  ret void
}

; CHECK-LABEL: @may_not_return(
; CHECK-NOT: x i64>
define void @may_not_return(ptr %p) {
  store i64 1, ptr %p
  call void @stall() memory(none)
  %p1 = getelementptr i64, ptr %p, i64 1
  store i64 2, ptr %p1
  ret void
}

; CHECK-LABEL: @volatile(
; CHECK-NOT: x i64>
define void @volatile(ptr %p) {
  store volatile i64 1, ptr %p
  %p1 = getelementptr i64, ptr %p, i64 1
  store i64 2, ptr %p1
  ret void
}

; CHECK-LABEL: @sets_errno(
; CHECK-NOT: sqrt.v2f64
define <2 x double> @sets_errno(double %a, double %b) {
  %x = call double @sqrt(double %a)
  %y = call double @sqrt(double %b)
  %v = insertelement <2 x double> poison, double %x, i32 0
  %w = insertelement <2 x double> %v, double %y, i32 1
  ret <2 x double> %w
}

; CHECK-LABEL: @no_errno(
; CHECK: call <2 x double> @llvm.sqrt.v2f64
define <2 x double> @no_errno(double %a, double %b) {
  %x = call double @sqrt(double %a) memory(none)
  %y = call double @sqrt(double %b) memory(none)
  %v = insertelement <2 x double> poison, double %x, i32 0
  %w = insertelement <2 x double> %v, double %y, i32 1
  ret <2 x double> %w
}

; CHECK-LABEL: @sum(
; CHECK-NEXT: call reassoc float @llvm.vector.reduce.fadd.v4f32(float -0.{{.*}}, <4 x float> %v)
; CHECK-NEXT: ret
define float @sum(<4 x float> %v) {
  %a = extractelement <4 x float> %v, i32 0
  %b = extractelement <4 x float> %v, i32 1
  %c = extractelement <4 x float> %v, i32 2
  %d = extractelement <4 x float> %v, i32 3
  %s = fadd fast float %a, %b
  %t = fadd reassoc float %s, %c
  %u = fadd fast float %t, %d
  ret float %u
}

; CHECK-LABEL: @ordered_sum(
; CHECK-NOT: reduce.fadd.v4f32
; CHECK: ret
define float @ordered_sum(<4 x float> %v) {
  %a = extractelement <4 x float> %v, i32 0
  %b = extractelement <4 x float> %v, i32 1
  %c = extractelement <4 x float> %v, i32 2
  %d = extractelement <4 x float> %v, i32 3
  %s = fadd fast float %a, %b
  %t = fadd float %s, %c
  %u = fadd fast float %t, %d
  ret float %u
}

declare void @stall()
declare double @sqrt(double)
