; Assembled by LLVM 15 19 22
@g = global i32 0, !dbg !20

declare void @llvm.dbg.value(metadata, metadata, metadata)
declare void @llvm.dbg.declare(metadata, metadata, metadata)
declare void @llvm.dbg.label(metadata)

define float @first(float %x, ptr %p) !dbg !10 {
  call void @llvm.dbg.declare(metadata ptr %p, metadata !11, metadata !DIExpression()), !dbg !12
  call void @llvm.dbg.value(metadata float %x, metadata !11, metadata !DIExpression(DW_OP_breg3, 6, DW_OP_deref)), !dbg !12
  %y = fadd float %x, %x, !dbg !12
  call void @llvm.dbg.value(metadata !DIArgList(float %y, float 1.0), metadata !11, metadata !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value)), !dbg !12
  call void @llvm.dbg.label(metadata !15), !dbg !12
  %z = fmul float %y, %y, !dbg !12
  ret float %z, !dbg !DILocation(line: 9, scope: !14, inlinedAt: !13)
}

define void @second() !dbg !16 {
  ret void, !dbg !DILocation(line: 0, scope: !16, isImplicitCode: true)
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!others = !{!30, !31, !32, !33, !34, !35, !36, !37}
!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, file: !1, producer: "p", isOptimized: true, flags: "-O", runtimeVersion: 2, emissionKind: FullDebug, enums: !{!5}, globals: !{!20}, imports: !{!22}, macros: !{!24}, dwoId: 7, splitDebugInlining: false, nameTableKind: None, sysroot: "/")
!1 = !DIFile(filename: "a.cpp", directory: "", checksumkind: CSK_MD5, checksum: "000102030405060708090a0b0c0d0e0f")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DIBasicType(name: "float", size: 32, encoding: DW_ATE_float, flags: DIFlagBigEndian)
!4 = !DISubroutineType(cc: DW_CC_LLVM_SpirFunction, types: !{!3, null})
!5 = !DICompositeType(tag: DW_TAG_enumeration_type, name: "e", file: !1, line: 1, size: 128, elements: !{!DIEnumerator(name: "low", value: -170141183460469231731687303715884105728), !DIEnumerator(name: "high", value: 18446744073709551615, isUnsigned: true), !DIEnumerator(name: "minus", value: -1)}, identifier: "E")
!6 = !DIDerivedType(tag: DW_TAG_member, name: "m", scope: !5, baseType: !7, size: 3, offset: 5, flags: DIFlagPublic | DIFlagBitField, extraData: i64 0)
!7 = !DICompositeType(tag: DW_TAG_array_type, baseType: !3, elements: !{!DISubrange(count: -1, lowerBound: 0), !DISubrange(upperBound: !DIExpression(DW_OP_push_object_address))})
!8 = !DINamespace(name: "n", scope: null, exportSymbols: true)
!10 = distinct !DISubprogram(name: "first", linkageName: "_first", scope: !8, file: !1, line: 3, type: !4, scopeLine: 4, virtualIndex: 0, thisAdjustment: -8, flags: DIFlagPrototyped, spFlags: DISPFlagVirtual | DISPFlagDefinition, unit: !0, templateParams: !{!DITemplateTypeParameter(name: "T", type: !3, defaulted: true), !DITemplateValueParameter(name: "N", type: !3, value: i32 4)})
!11 = !DILocalVariable(name: "x", arg: 1, scope: !10, file: !1, line: 3, type: !3, align: 8)
!12 = !DILocation(line: 5, column: 6, scope: !10)
!13 = distinct !DILocation(line: 7, column: 8, scope: !DILexicalBlockFile(scope: !10, file: !1, discriminator: 2))
!14 = distinct !DILexicalBlock(scope: !16, file: !1, line: 8, column: 1)
!15 = !DILabel(scope: !10, name: "again", file: !1, line: 6)
!16 = distinct !DISubprogram(name: "second", scope: !1, file: !1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!20 = !DIGlobalVariableExpression(var: !21, expr: !DIExpression())
!21 = distinct !DIGlobalVariable(name: "g", scope: !0, file: !1, line: 2, type: !3, isLocal: false, isDefinition: true, declaration: !6)
!22 = !DIImportedEntity(tag: DW_TAG_imported_module, scope: !0, entity: !8, file: !1, line: 4)
!24 = !DIMacroFile(line: 1, file: !1, nodes: !{!DIMacro(type: DW_MACINFO_define, line: 2, name: "M", value: "1")})
!30 = !DIObjCProperty(name: "p", file: !1, line: 1, setter: "access", getter: "access", attributes: 7, type: !3)
!31 = !DIModule(scope: null, name: "m", configMacros: "-D", includePath: "/i", apinotes: "n", file: !1, line: 3, isDecl: true)
!32 = !DIStringType(name: "s", stringLength: !11, stringLengthExpression: !DIExpression(DW_OP_deref), size: 8)
!33 = !DICommonBlock(scope: !10, declaration: !21, name: "c", file: !1, line: 2)
!34 = !GenericDINode(tag: DW_TAG_entry_point, header: "h", operands: {!1, null})
!35 = !DIGenericSubrange(count: !DIExpression(DW_OP_deref), lowerBound: 1, stride: 2)
!36 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: null, size: 64, dwarfAddressSpace: 0)
!37 = !DIFile(filename: "b", directory: "d", source: "int x;")
