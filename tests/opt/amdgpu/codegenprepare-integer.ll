; RUN(CHECK,GFX9): -passes=amdgpu-codegenprepare -mcpu=gfx90a
; RUN(CHECK,GFX6): -passes=amdgpu-codegenprepare -mcpu=tahiti
target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: @narrow_numerator(
; CHECK: fadd float %{{.*}}, 5.0
; CHECK: @llvm.amdgcn.rcp.f32
; CHECK-NEXT: fmul
; CHECK-NEXT: fptoui
; CHECK-NEXT: ret
define i32 @narrow_numerator(i16 %a, i32 %y) {
  %x = zext i16 %a to i32
  %r = udiv i32 %x, %y
  ret i32 %r
}

; CHECK-LABEL: @bits_24(
; CHECK: @llvm.rint.f32
; CHECK-NOT: udiv
define i24 @bits_24(i24 %x, i24 %y) {
  %r = udiv i24 %x, %y
  ret i24 %r
}

; CHECK-LABEL: @bits_32(
; CHECK: @llvm.amdgcn.rcp.f32
; CHECK-COUNT-4: mul i64
; CHECK-NOT: srem
define <2 x i32> @bits_32(<2 x i32> %x, <2 x i32> %y) {
  %r = srem <2 x i32> %x, %y
  ret <2 x i32> %r
}

; CHECK-LABEL: @bits_64(
; CHECK-NEXT: udiv i64
define i64 @bits_64(i64 %x, i64 %y) {
  %r = udiv i64 %x, %y
  ret i64 %r
}

; CHECK-LABEL: @by_constant(
; CHECK: sdiv i32 %{{.*}}, -7
define i64 @by_constant(i32 %a) {
  %x = sext i32 %a to i64
  %r = sdiv i64 %x, -7
  ret i64 %r
}

; CHECK-LABEL: @by_minus_one(
; CHECK: sdiv i64 %x, -1
define i64 @by_minus_one(i32 %a) {
  %x = sext i32 %a to i64
  %r = sdiv i64 %x, -1
  ret i64 %r
}

; CHECK-LABEL: @by_power_of_two(
; CHECK: urem i32 %x, %y
define i32 @by_power_of_two(i32 %x, i32 %n) {
  %y = shl i32 4, %n
  %r = urem i32 %x, %y
  ret i32 %r
}

; CHECK-LABEL: @product_24(
; CHECK: call i64 @llvm.amdgcn.mul.i24.i64
define i64 @product_24(i24 %a, i23 %b) {
  %x = sext i24 %a to i64
  %y = zext i23 %b to i64
  %r = mul i64 %x, %y
  ret i64 %r
}

; CHECK-LABEL: @product_25(
; CHECK: mul i32
define i32 @product_25(i24 %a, i24 %b) {
  %x = sext i24 %a to i32
  %y = zext i24 %b to i32
  %r = mul i32 %x, %y
  ret i32 %r
}

; CHECK-LABEL: @product_16(
; GFX9: mul i16
; GFX6: @llvm.amdgcn.mul.u24.i32
define i16 @product_16(i16 %x, i16 %y) {
  %r = mul i16 %x, %y
  ret i16 %r
}

; CHECK-LABEL: @uniform_product(
; CHECK: mul i32
define amdgpu_kernel void @uniform_product(ptr addrspace(1) %out, i8 %a) {
  %x = zext i8 %a to i32
  %r = mul i32 %x, %x
  store i32 %r, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: @select_through_cast(
; CHECK-NEXT: select i1 %c, i32 -20, i32 14
define i32 @select_through_cast(i1 %c) {
  %narrow = select i1 %c, i8 -5, i8 7
  %y = sext i8 %narrow to i32
  %r = sdiv i32 100, %y
  ret i32 %r
}

; CHECK-LABEL: @vector_by_constants(
; CHECK: udiv i32 %{{.*}}, 7
; CHECK: udiv i32 %{{.*}}, 9
define <2 x i32> @vector_by_constants(<2 x i32> %x) {
  %r = udiv <2 x i32> %x, <i32 7, i32 9>
  ret <2 x i32> %r
}
