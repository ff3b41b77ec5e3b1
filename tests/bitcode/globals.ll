; Assembled by LLVM 15 19 22
source_filename = "caf\C3\A9 \22x\22.c"
target datalayout = "e-m:e-i64:64-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"
module asm "nop"
module asm "ret"

%pair = type { i32, <{ i8, ptr }> }
%"odd name" = type opaque
%0 = type {}
$shared = comdat largest
$own = comdat any

@0 = private unnamed_addr constant [4 x i8] c"a\0A\FF\00", section "text", align 16
@own = weak_odr hidden thread_local(initialexec) global %pair { i32 -2147483648, <{ i8, ptr }> <{ i8 -1, ptr @0 }> }, comdat, !note !0
@"9 lives" = external local_unnamed_addr addrspace(3) externally_initialized global %"odd name"
@empty = dso_local global %0 zeroinitializer, partition "p", no_sanitize_address, comdat($shared) #0
@wide = global [3 x i130] [i130 -1, i130 18446744073709551615, i130 -680564733841876926926749214863536422912]
@floats = global { half, bfloat, float, float, float, double, double, x86_fp80, fp128, ppc_fp128 } { half 0xH7C01, bfloat 0xR3F80, float 0x7FF4000000000000, float 0x36A0000000000000, float -0.0, double 0.1, double 0x400921FB54442D18, x86_fp80 0xK4000C90FDAA22168C235, fp128 0xL00000000000000013FFF000000000000, ppc_fp128 0xM3FF00000000000003C90000000000000 }
@lanes = global { <2 x float>, <3 x i16>, <2 x i1> } { <2 x float> <float 1.5, float 1.5>, <3 x i16> <i16 -1, i16 0, i16 7>, <2 x i1> <i1 true, i1 poison> }
@offset = global i64 sub (i64 ptrtoint (ptr getelementptr inbounds (%pair, ptr @own, i64 0, i32 1) to i64), i64 ptrtoint (ptr @0 to i64))
@labels = global [2 x ptr] [ptr blockaddress(@jump, %2), ptr blockaddress(@jump, %named)]
@1 = internal alias i8, getelementptr (i8, ptr @0, i64 1)
@chosen = ifunc void (), ptr @resolve

define ptr @resolve() section "s" align 32 gc "shadow-stack" prefix i32 1 prologue i8 2 {
  ret ptr dso_local_equivalent @resolve
}

define internal fastcc void @jump(ptr %0) !note !1 {
  indirectbr ptr %0, [label %2, label %named]
2:
  br label %named
named:
  ret void
}

declare !note !0 extern_weak cc 99 noundef signext i8 @attributed(ptr byval(%pair) align 8, ptr dereferenceable(4) nocapture, i64, ...) #1

attributes #0 = { "key"="value" }
attributes #1 = { argmemonly readonly allocsize(2) alignstack=16 uwtable(sync) vscale_range(1,4) allockind("alloc,zeroed") "bare" }

!list = !{!0, !1}
!0 = !{!"text\00", null, i32 1, ptr @own}
!1 = distinct !{!1}
