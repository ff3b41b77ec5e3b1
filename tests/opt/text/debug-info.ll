; RUN: -passes=instcombine
; A replacement keeps its location, records follow it, and a record is no use.

; CHECK-LABEL: @f(
; CHECK-NEXT: #dbg_value(float poison, !4,
; CHECK-NEXT: %1 = fsub float %y, %x, !dbg !6
; CHECK-NEXT: #dbg_value(!DIArgList(float %1, float %x), !4,
define float @f(float %x, float %y) !dbg !3 {
  %n = fneg float %x, !dbg !5
    #dbg_value(float %n, !4, !DIExpression(), !5)
  %r = fadd float %y, %n, !dbg !6
    #dbg_value(!DIArgList(float %r, float %x), !4, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value), !6)
  ret float %r
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocalVariable(name: "v", scope: !3)
!5 = !DILocation(line: 2, scope: !3)
!6 = !DILocation(line: 3, scope: !3)
