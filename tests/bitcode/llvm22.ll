; Assembled by LLVM 22
declare void @effects(ptr captures(none), ptr captures(address_is_null, ret: address, provenance), ptr captures(ret: read_provenance) dead_on_return) memory(write, errnomem: read, target_mem1: none)

define float @flags(double %x, i32 %n, ptr %p) !dbg !3 {
  %slot = alloca float, !DIAssignID !6
    #dbg_assign(float poison, !4, !DIExpression(), !6, ptr %slot, !DIExpression(DW_OP_deref), !5)
    #dbg_value(float %narrow, !4, !DIExpression(), !5)
  %narrow = fptrunc nnan afn double %x to float, !dbg !5
  %less = icmp samesign ult i32 %n, 7
  %address = ptrtoaddr ptr %p to i64
  call void @effects(ptr %p, ptr %p, ptr %p) [ "note"(metadata !"text", i1 %less) ], !dbg !5
  ret float %narrow
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!types = !{!7, !8, !9, !10, !11, !12}
!0 = distinct !DICompileUnit(sourceLanguageName: DW_LNAME_Rust, sourceLanguageVersion: 2024, file: !1)
!1 = !DIFile(filename: "a", directory: "", source: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "flags", file: !1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0, keyInstructions: true)
!4 = !DILocalVariable(name: "v", scope: !3)
!5 = !DILocation(line: 1, scope: !3, atomGroup: 2, atomRank: 1)
!6 = distinct !DIAssignID()
!7 = !DIFixedPointType(name: "f", size: 32, encoding: DW_ATE_signed_fixed, kind: Rational, numerator: -3, denominator: 1000)
!8 = !DIFixedPointType(name: "g", size: 32, encoding: DW_ATE_signed_fixed, kind: Binary, factor: -4)
!9 = !DISubrangeType(name: "r", size: 8, baseType: !11, lowerBound: i64 -7, upperBound: i64 9, bias: i64 1)
!10 = !DILabel(scope: !3, name: "l", file: !1, line: 1, column: 2, isArtificial: true, coroSuspendIdx: 0)
!11 = !DIBasicType(name: "b", size: 32, dataSize: 17, num_extra_inhabitants: 3)
!12 = !DIObjCProperty(name: "p", setter: "set", getter: "get")
