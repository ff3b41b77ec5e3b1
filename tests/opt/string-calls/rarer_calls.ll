; RUN: -passes=instcombine
target triple = "x86_64-pc-linux-gnu"

@text = constant [7 x i8] c"key=va\00"
@wide = constant [4 x i32] [i32 256, i32 98, i32 99, i32 0]

; CHECK-LABEL: @found(
; CHECK-NEXT: store i32
; CHECK-NEXT: getelementptr inbounds i8, ptr %to, i64 4
define ptr @found(ptr %to) {
  %r = call ptr @memccpy(ptr %to, ptr @text, i32 61, i64 100)
  ret ptr %r
}

; CHECK-LABEL: @not_found(
; CHECK-NEXT: @llvm.memcpy{{.*}} i64 3,
; CHECK-NEXT: ret ptr null
define ptr @not_found(ptr %to) {
  %r = call ptr @memccpy(ptr %to, ptr @text, i32 61, i64 3)
  ret ptr %r
}

; CHECK-LABEL: @wide_tail(
; CHECK-NEXT: sub i64 3, %i
define i64 @wide_tail(i64 %i) {
  %tail = getelementptr inbounds i32, ptr @wide, i64 %i
  %r = call i64 @wcslen(ptr %tail)
  ret i64 %r
}

; CHECK-LABEL: @wide_is_empty(
; CHECK-NEXT: load i32, ptr %s
define i1 @wide_is_empty(ptr %s) {
  %n = call i64 @wcslen(ptr %s)
  %r = icmp eq i64 %n, 0
  ret i1 %r
}

; CHECK-LABEL: @one_character(
; CHECK-NOT: call
; CHECK: ret
define ptr @one_character(ptr %to, ptr %from) {
  %r = call ptr @stpncpy(ptr %to, ptr %from, i64 1)
  ret ptr %r
}

; CHECK-LABEL: @long_padding(
; CHECK-NEXT: @llvm.memcpy{{.*}} i64 6,
; CHECK: @llvm.memset{{.*}} i64 994,
define ptr @long_padding(ptr %to) {
  %r = call ptr @stpncpy(ptr %to, ptr @text, i64 1000)
  ret ptr %r
}

declare ptr @memccpy(ptr, ptr, i32, i64)
declare ptr @stpncpy(ptr, ptr, i64)
declare i64 @wcslen(ptr)

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"wchar_size", i32 4}
