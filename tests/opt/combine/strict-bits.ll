; RUN:
; RUN(LIBERTY): --max-ulp 4
target triple = "x86_64-pc-linux-gnu"

; The default passes trade no inexact function for another, and round none themselves.
; CHECK-LABEL: @bases(
; CHECK-NEXT: pow.f64(double 1.0{{0*}}e+01, double %x)
; CHECK-NEXT: pow.f64(double 2.0{{0*}}e+00, double %a)
; LIBERTY-LABEL: @bases(
; LIBERTY-NOT: exp10
; LIBERTY: ret
define double @bases(double %x) {
  %a = call double @llvm.pow.f64(double 1.0e+01, double %x)
  %b = call double @llvm.pow.f64(double 2.0e+00, double %a)
  ret double %b
}

; CHECK-LABEL: @constants(
; CHECK-NEXT: %a = call double @cbrt(
; CHECK-NEXT: fmul double %a, 3.0
; LIBERTY-LABEL: @constants(
; LIBERTY-NEXT: ret double
define double @constants() {
  %a = call double @cbrt(double 2.0)
  %one = call double @llvm.cos.f64(double 0.0)
  %b = fadd double %one, 2.0
  %r = fmul double %a, %b
  ret double %r
}

; LLVM's vectorizer can call a vector library for each, but not for the pair.
; CHECK-LABEL: @both(
; CHECK-NEXT: @llvm.sin.f64
; CHECK-NEXT: @llvm.cos.f64
define double @both(double %x) {
  %s = call double @llvm.sin.f64(double %x)
  %c = call double @llvm.cos.f64(double %x)
  %r = fadd double %s, %c
  ret double %r
}

; A vector library's sine may exceed 1.
; CHECK-LABEL: @clamp(
; CHECK: ret float %r
define float @clamp(float %x) {
  %s = call float @llvm.sin.f32(float %x)
  %above = fcmp ogt float %s, 1.0
  %r = select i1 %above, float 1.0, float %s
  ret float %r
}

declare double @cbrt(double)
declare double @llvm.pow.f64(double, double)
declare double @llvm.sin.f64(double)
declare double @llvm.cos.f64(double)
declare float @llvm.sin.f32(float)
