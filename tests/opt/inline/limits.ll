; RUN: -passes=inline,instcombine
target triple = "x86_64-pc-linux-gnu"

declare x86_fp80 @llvm.log.f80(x86_fp80)

define linkonce_odr i64 @largest() {
  ret i64 2
}

define linkonce_odr i64 @count() {
  ret i64 3
}

; As in libstdc++'s `generate_canonical`. LLVM would make this call at run time.
; CHECK-LABEL: @bits(
; CHECK-NEXT:  ret x86_fp80 0xK3FFEB17217F7D1CF79AC
define x86_fp80 @bits() {
  %largest = call i64 @largest()
  %range = uitofp i64 %largest to x86_fp80
  %logarithm = call afn x86_fp80 @llvm.log.f80(x86_fp80 %range)
  ret x86_fp80 %logarithm
}

; CHECK-LABEL: @left_to_llvm(
; CHECK-NEXT:  call i64 @count()
define double @left_to_llvm() {
  %count = call i64 @count()
  %number = uitofp i64 %count to double
  ret double %number
}
