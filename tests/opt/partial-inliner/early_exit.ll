; RUN: -passes=partial-inliner

define i32 @lookup(ptr noalias %table, i32 %key) nounwind memory(argmem: readwrite) !dbg !3 {
entry:
  %slot = alloca i32
  call void @llvm.lifetime.start.p0(ptr %slot)
  %cached = load i32, ptr %table, !dbg !5
    #dbg_value(i32 %key, !6, !DIExpression(), !5)
  %hit = icmp eq i32 %cached, %key, !dbg !5
  br i1 %hit, label %done, label %slow, !dbg !5
slow:
    #dbg_value(i32 %key, !6, !DIExpression(), !5)
  call void @fill(ptr %slot, i32 %cached), !dbg !5
  call void @fill(ptr %table, i32 %cached), !dbg !5
  %found = load i32, ptr %slot
  br label %done
done:
  %result = phi i32 [ 0, %entry ], [ %found, %slow ]
  call void @llvm.lifetime.end.p0(ptr %slot)
  ret i32 %result, !dbg !5
}

define weak void @replaceable(i1 %done, ptr %p) {
  br i1 %done, label %exit, label %slow
slow:
  call void @fill(ptr %p, i32 1)
  call void @fill(ptr %p, i32 2)
  br label %exit
exit:
  ret void
}

define void @seldom_exits(i1 %done, ptr %p) {
  br i1 %done, label %exit, label %slow, !prof !{!"branch_weights", i32 1, i32 999}
slow:
  call void @fill(ptr %p, i32 1)
  call void @fill(ptr %p, i32 2)
  ret void
exit:
  ret void
}

; CHECK-LABEL: define i32 @caller(
; CHECK-NOT: alloca
; CHECK: call void @replaceable(
; CHECK: call void @seldom_exits(
; CHECK: [[CACHED:%.*]] = load i32, ptr %p, !dbg
; CHECK: call i32 @lookup.part.1(ptr %p, i32 [[CACHED]]), !dbg
define i32 @caller(ptr %p, i1 %done) !dbg !8 {
  call void @replaceable(i1 %done, ptr %p), !dbg !9
  call void @seldom_exits(i1 %done, ptr %p), !dbg !9
  %r = call i32 @lookup(ptr %p, i32 7), !dbg !9
  ret i32 %r
}

; CHECK-NOT: define
; CHECK: define internal i32 @lookup.part.1(ptr %0, i32 %1) nounwind !dbg
; CHECK: %slot = alloca i32
; CHECK-NOT: lifetime
; CHECK: ret i32
; CHECK-NOT: define
declare void @fill(ptr, i32)

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "lookup.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "lookup", file: !1, line: 1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocation(line: 2, scope: !3)
!6 = !DILocalVariable(name: "key", arg: 2, scope: !3, file: !1, line: 1, type: !7)
!7 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!8 = distinct !DISubprogram(name: "caller", file: !1, line: 9, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!9 = !DILocation(line: 10, scope: !8)
