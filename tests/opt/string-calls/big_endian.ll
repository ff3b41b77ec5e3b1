; RUN: -passes=instcombine -data-layout=E
; RUN(LITTLE): -passes=instcombine -data-layout=e
@words = constant [2 x i16] [i16 258, i16 768]

; CHECK: store i16 515, ptr %to, align 1
; CHECK: ret i64 3
; LITTLE: store i16 1, ptr %to, align 1
; LITTLE: ret i64 2
define i64 @bytes(ptr %to) {
  call ptr @memcpy(ptr %to, ptr getelementptr (i8, ptr @words, i64 1), i64 2)
  %n = call i64 @strlen(ptr @words)
  ret i64 %n
}

declare i64 @strlen(ptr)
declare ptr @memcpy(ptr, ptr, i64)
