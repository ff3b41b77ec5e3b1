; RUN: -passes=inferattrs
; RUN: -passes=inferattrs,inferattrs
; RUN(NONE): -passes=inferattrs -disable-simplify-libcalls
; RUN(NONE): -passes=inferattrs -mtriple=amdgcn-amd-amdhsa
; RUN(WINDOWS): -passes=inferattrs -mtriple=x86_64-pc-windows-msvc
; NONE-NOT: nounwind
target triple = "x86_64-pc-linux-gnu"

; CHECK: declare i64 @strlen(ptr readonly captures(none)) memory(argmem: read) mustprogress nocallback nofree nounwind willreturn{{$}}
declare i64 @strlen(ptr)
; The result points into the argument, which is therefore captured.
; CHECK: declare ptr @strchr(ptr readonly, i32) memory(argmem: read)
declare ptr @strchr(ptr, i32)
; CHECK: declare ptr @memcpy(ptr noalias returned writeonly, ptr noalias readonly captures(none), i64)
declare ptr @memcpy(ptr, ptr, i64)
; CHECK: declare noalias noundef ptr @malloc(i64 noundef) memory(inaccessiblemem: readwrite, errnomem: write) {{.*}} allocsize(0)
declare ptr @malloc(i64)
; CHECK: declare noundef i32 @fclose(ptr noundef captures(none)) nounwind{{$}}
declare i32 @fclose(ptr)
; CHECK: declare noundef i64 @read({{.*}}) nofree{{$}}
; WINDOWS: declare i64 @read(i32, ptr, i64){{$}}
declare i64 @read(i32, ptr, i64)
; CHECK: declare float @logf(float) memory(errnomem: write)
declare float @logf(float)
; CHECK: declare double @frexp(double, ptr writeonly captures(none)) memory(argmem: write)
declare double @frexp(double, ptr)

; What is there already is kept, and never contradicted.
; CHECK: declare double @exp(double) memory(none) mustprogress
declare double @exp(double) memory(none)
; CHECK: declare noundef i32 @puts(ptr readnone captures(address) noundef)
declare i32 @puts(ptr readnone captures(address))
; CHECK: declare void @abort() hot noreturn
declare void @abort() hot

; CHECK: declare i32 @strcmp(ptr){{$}}
declare i32 @strcmp(ptr)
; CHECK: declare void @free(ptr) nobuiltin{{$}}
declare void @free(ptr) nobuiltin
; CHECK: define i32 @abs(i32 %x) {
define i32 @abs(i32 %x) {
  ret i32 %x
}
