; RUN: -passes=inferattrs
; LLVM: 15
target triple = "x86_64-pc-linux-gnu"

; CHECK: declare i64 @strlen(ptr readonly nocapture) argmemonly readonly
declare i64 @strlen(ptr)
; CHECK: declare double @sin(double) writeonly
declare double @sin(double)
; CHECK: declare noalias noundef ptr @calloc(i64 noundef, i64 noundef) mustprogress
declare ptr @calloc(i64, i64)

!llvm.ident = !{!0}
!0 = !{!"clang version 15.0.7"}
