; Assembled by LLVM 19 22
@table = global [4 x ptr] zeroinitializer, code_model "large"
@slot = global ptr getelementptr nuw inrange(-8, 16) (i8, ptr @table, i64 8)
@signed = global ptr ptrauth (ptr @table, i32 2, i64 7)

declare nofpclass(nan ninf psub) float @classes(i128 range(i128 -1, 18446744073709551616), i8 range(i8 -3, 7), ptr initializes((0, 4), (8, 12)), target("spirv.Image", float, 1, 0)) memory(read, argmem: readwrite, inaccessiblemem: none)

define <vscale x 2 x i32> @flags(i32 %n, ptr %p) memory(none) {
  %low = trunc nuw nsw i32 %n to i8
  %high = zext nneg i8 %low to i32
  %both = or disjoint i32 %high, 256
  %real = uitofp nneg i32 %both to float
  %next = getelementptr nusw nuw i8, ptr %p, i32 %both
  ret <vscale x 2 x i32> splat (i32 3)
}

!types = !{!0}
!0 = !DIDerivedType(tag: DW_TAG_LLVM_ptrauth_type, baseType: null, ptrAuthKey: 2, ptrAuthIsAddressDiscriminated: true, ptrAuthExtraDiscriminator: 1234, ptrAuthIsaPointer: false, ptrAuthAuthenticatesNullValues: true)
