; RUN: -passes=instcombine
target triple = "x86_64-pc-linux-gnu"

; The result of each rule would be folded, or overflow, before the call that sets errno.
; CHECK-LABEL: @kept(
; CHECK-NEXT: call double @pow(double -1.0
; CHECK-NEXT: call double @pow(double 2.0
; CHECK-NEXT: call double @pow(double 4.0
define void @kept(double %x) {
  %a = call double @pow(double -1.0, double 0.5)
  %b = call double @pow(double 2.0, double 5000.0)
  %c = call double @pow(double 4.0, double %x)
  ret void
}

declare double @pow(double, double)
