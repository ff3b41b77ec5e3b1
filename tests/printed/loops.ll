; FINDS: %sum: fadd ordered
; FINDS: %dot: fadd reassoc nnan
; FINDS: %product: fmul reassoc conditional
; FINDS: %largest: fmax nnan ordered
; FINDS: %bits: xor
; FINDS: %least: umin
; The counter, the Kahan sum, the alternating difference and the doubling are no reductions.
define void @f(ptr %p, i64 %n) !dbg !3 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i1, %loop ]
  %sum = phi float [ 0.0, %entry ], [ %sum2, %loop ]
  %dot = phi float [ 0.0, %entry ], [ %dot1, %loop ]
  %product = phi float [ 1.0, %entry ], [ %product2, %loop ]
  %largest = phi float [ 0.0, %entry ], [ %largest1, %loop ]
  %bits = phi i64 [ 0, %entry ], [ %bits1, %loop ]
  %least = phi i64 [ -1, %entry ], [ %least1, %loop ]
  %kahan = phi float [ 0.0, %entry ], [ %kahan1, %loop ]
  %error = phi float [ 0.0, %entry ], [ %error1, %loop ]
  %alternating = phi float [ 0.0, %entry ], [ %alternating1, %loop ]
  %doubling = phi float [ 1.0, %entry ], [ %doubling1, %loop ]
  %at = getelementptr float, ptr %p, i64 %i
  %x = load float, ptr %at
  %k = load i64, ptr %at
  %sum1 = fadd reassoc float %sum, %x, !dbg !DILocation(line: 6, scope: !3)
  %sum2 = fsub float %sum1, %x, !dbg !DILocation(line: 7, scope: !3)
  %dot1 = call reassoc nnan float @llvm.fmuladd.f32(float %x, float %x, float %dot)
  %positive = fcmp ogt float %x, 0.0
  %product1 = fmul reassoc float %x, %product
  %product2 = select i1 %positive, float %product1, float %product
  %larger = fcmp nnan olt float %largest, %x
  %largest1 = select i1 %larger, float %x, float %largest, !dbg !DILocation(line: 9, scope: !3)
  %bits1 = xor i64 %k, %bits
  %least1 = call i64 @llvm.umin.i64(i64 %least, i64 %k)
  %y = fsub float %x, %error
  %kahan1 = fadd float %kahan, %y
  %added = fsub float %kahan1, %kahan
  %error1 = fsub float %added, %y
  %alternating1 = fsub float %x, %alternating
  %doubling1 = fadd float %doubling, %doubling
  %i1 = add i64 %i, 1
  %more = icmp ult i64 %i1, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "loops.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, line: 1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
