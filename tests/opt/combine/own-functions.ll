; RUN: -passes=instcombine
target triple = "x86_64-pc-linux-gnu"

; C does not reserve these names. Two are defined here, and one in another file of the program.
define double @exp10(double %x) {
  ret double %x
}
define void @sincos(double %x, ptr %s, ptr %c) {
  ret void
}
declare double @roundeven(double)

; CHECK-LABEL: @not_understood(
; CHECK-NEXT: call double @exp10(double 2.0
; CHECK-NEXT: call double @roundeven(double 2.5
define double @not_understood() {
  %a = call double @exp10(double 2.0)
  %b = call double @roundeven(double 2.5)
  %r = fadd double %a, %b
  ret double %r
}

; CHECK-LABEL: @not_called(
; CHECK-NEXT: @llvm.pow.f64
; CHECK-NEXT: @llvm.sin.f64
; CHECK-NEXT: @llvm.cos.f64
define double @not_called(double %x) {
  %p = call fast double @llvm.pow.f64(double 10.0, double %x)
  %s = call double @llvm.sin.f64(double %p)
  %c = call double @llvm.cos.f64(double %p)
  %r = fadd double %s, %c
  ret double %r
}

declare double @llvm.pow.f64(double, double)
declare double @llvm.sin.f64(double)
declare double @llvm.cos.f64(double)

!llvm.ident = !{!0}
!0 = !{!"clang version 22.1.0"}
