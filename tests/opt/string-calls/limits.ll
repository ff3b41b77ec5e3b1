; RUN: -passes=instcombine
target triple = "x86_64-pc-linux-gnu"

@hello = constant [7 x i8] c"hello\0A\00"
@changing = global [3 x i8] c"ab\00"
@replaceable = weak constant [3 x i8] c"ab\00"
@padded = constant { i8, i32 } { i8 1, i32 0 }
@huge = constant [20 x i8] c"9223372036854775808\00"

; CHECK-LABEL: @known(
; CHECK-NEXT: ret i64 4
define i64 @known() {
  %n = call i64 @strlen(ptr getelementptr (i8, ptr @hello, i64 2))
  ret i64 %n
}

; CHECK-LABEL: @unknown(
; CHECK-COUNT-4: call i64 @strlen
; CHECK: call i64 @strtol
define void @unknown(ptr %out) {
  %a = call i64 @strlen(ptr @changing)
  %b = call i64 @strlen(ptr @replaceable)
  %c = call i64 @strlen(ptr @padded)
  %d = call i64 @strlen(ptr @hello) nobuiltin
  %sets_errno = call i64 @strtol(ptr @huge, ptr null, i32 10)
  ret void
}

; CHECK-LABEL: @prints(
; CHECK-NEXT: call i32 @puts(ptr [[LINE:@.str.[0-9a-f]+]])
; CHECK-NEXT: %n = call i32 (ptr, ...) @printf(ptr @hello)
define i32 @prints() {
  call i32 (ptr, ...) @printf(ptr @hello)
  %n = call i32 (ptr, ...) @printf(ptr @hello)
  ret i32 %n
}

; CHECK-LABEL: @without_puts(
; CHECK-NEXT: @printf
define void @without_puts() "no-builtin-puts" {
  call i32 (ptr, ...) @printf(ptr @hello)
  ret void
}

; The library's own functions get no new calls, which might call them back.
; CHECK-LABEL: @perror(
; CHECK-NEXT: @printf
define void @perror(ptr %s) {
  call i32 (ptr, ...) @printf(ptr @hello)
  ret void
}

; CHECK-LABEL: @checked(
; CHECK-NEXT: call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 16, i1 false)
; CHECK-NEXT: call ptr @__memcpy_chk(ptr %to, ptr %from, i64 17, i64 16)
; CHECK-NEXT: call void @llvm.memset.p0.i64(ptr %to, i8 0, i64 4, i1 true)
define void @checked(ptr %to, ptr %from) {
  call ptr @__memcpy_chk(ptr %to, ptr %from, i64 16, i64 16)
  call ptr @__memcpy_chk(ptr %to, ptr %from, i64 17, i64 16)
  call void @llvm.memset.p0.i64(ptr %to, i8 0, i64 4, i1 true)
  ret void
}

; CHECK: [[LINE]] = private unnamed_addr constant [6 x i8] c"hello\00"
declare i64 @strlen(ptr)
declare i64 @strtol(ptr, ptr, i32)
declare i32 @printf(ptr, ...)
declare ptr @__memcpy_chk(ptr, ptr, i64, i64)
