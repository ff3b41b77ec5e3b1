; RUN: -passes=amdgpu-propagate-attributes-late
; A copy gets its own subprogram, scopes, variables and loops, and shares what was inlined into it.
target triple = "amdgcn-amd-amdhsa"

define void @"odd name"(i32 %n) !dbg !3 {
entry:
  %slot = alloca i32, addrspace(5), !DIAssignID !12
    #dbg_assign(i32 %n, !5, !DIExpression(), !12, ptr addrspace(5) %slot, !DIExpression(), !7)
  br label %loop, !dbg !7
loop:
    #dbg_value(i32 %n, !9, !DIExpression(), !10)
  br label %loop, !dbg !10, !llvm.loop !11
}

define amdgpu_kernel void @kernel() "target-features"="+wavefrontsize32" {
  call void @"odd name"(i32 1)
  ret void
}

; CHECK: define void @"odd name"(i32 %n) !dbg !3
; CHECK: define internal void @"odd name.1"(i32 %n) {{.*}} !dbg ![[SUBPROGRAM:[1-9][0-9]]] {
; CHECK: #dbg_assign(i32 %n, ![[VARIABLE:[1-9][0-9]]], !DIExpression(), !{{1[3-9]}},
; CHECK: #dbg_value(i32 %n, !9, !DIExpression(), ![[INLINED:[1-9][0-9]]])
; CHECK: !llvm.loop ![[LOOP:[0-9]+]]
; CHECK-DAG: ![[SUBPROGRAM]] = distinct !DISubprogram(name: "odd name", {{.*}} retainedNodes: !{![[VARIABLE]]})
; CHECK-DAG: ![[VARIABLE]] = !DILocalVariable(name: "n", scope: ![[SUBPROGRAM]])
; CHECK-DAG: ![[INLINED]] = !DILocation(line: 9, scope: !8, inlinedAt: ![[SITE:[1-9][0-9]]])
; CHECK-DAG: ![[LOOP]] = distinct !{![[LOOP]], ![[SITE]]}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.cl", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "odd name", file: !1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0, retainedNodes: !4)
!4 = !{!5}
!5 = !DILocalVariable(name: "n", scope: !3)
!6 = distinct !DILexicalBlock(scope: !3, file: !1, line: 2)
!7 = !DILocation(line: 2, scope: !6)
!8 = distinct !DISubprogram(name: "inlined", file: !1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
!9 = !DILocalVariable(name: "m", scope: !8)
!10 = !DILocation(line: 9, scope: !8, inlinedAt: !7)
!11 = distinct !{!11, !7}
!12 = distinct !DIAssignID()
