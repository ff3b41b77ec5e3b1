; ModuleID = 'kernel.cl'
source_filename = "kernel.cl"
target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

; Function Attrs: convergent norecurse nounwind
define protected amdgpu_kernel void @swirl(ptr addrspace(1) noundef align 8 %0, float noundef %1) #0 !dbg !12 !kernel_arg_addr_space !15 !kernel_arg_access_qual !16 !kernel_arg_type !17 !kernel_arg_base_type !18 !kernel_arg_type_qual !19 {
  %3 = alloca ptr addrspace(1), align 8, addrspace(5)
  %4 = alloca float, align 4, addrspace(5)
  store ptr addrspace(1) %0, ptr addrspace(5) %3, align 8, !tbaa !20
  store float %1, ptr addrspace(5) %4, align 4, !tbaa !22
  %5 = load ptr addrspace(1), ptr addrspace(5) %3, align 8, !dbg !24, !tbaa !20
  %6 = load float, ptr addrspace(5) %4, align 4, !dbg !24, !tbaa !22
  call void @__clang_ocl_kern_imp_swirl(ptr addrspace(1) noundef align 8 %5, float noundef %6) #4, !dbg !24
  ret void, !dbg !25
}

; Function Attrs: alwaysinline convergent norecurse nounwind
define protected void @__clang_ocl_kern_imp_swirl(ptr addrspace(1) noundef align 8 %0, float noundef %1) #1 !dbg !26 !kernel_arg_addr_space !15 !kernel_arg_access_qual !16 !kernel_arg_type !17 !kernel_arg_base_type !18 !kernel_arg_type_qual !19 {
  %3 = alloca ptr addrspace(1), align 8, addrspace(5)
  %4 = alloca float, align 4, addrspace(5)
  %5 = alloca <2 x float>, align 8, addrspace(5)
  %6 = alloca float, align 4, addrspace(5)
  %7 = alloca float, align 4, addrspace(5)
  %8 = alloca <2 x float>, align 8, addrspace(5)
  store ptr addrspace(1) %0, ptr addrspace(5) %3, align 8, !tbaa !20
  store float %1, ptr addrspace(5) %4, align 4, !tbaa !22
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %5) #5, !dbg !27
  %9 = load ptr addrspace(1), ptr addrspace(5) %3, align 8, !dbg !28, !tbaa !20
  %10 = call i64 @_Z13get_global_idj(i32 noundef 0) #6, !dbg !29
  %11 = getelementptr inbounds nuw <2 x float>, ptr addrspace(1) %9, i64 %10, !dbg !28
  %12 = load <2 x float>, ptr addrspace(1) %11, align 8, !dbg !28, !tbaa !30
  store <2 x float> %12, ptr addrspace(5) %5, align 8, !dbg !31, !tbaa !30
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %6) #5, !dbg !32
  %13 = load <2 x float>, ptr addrspace(5) %5, align 8, !dbg !33
  %14 = extractelement <2 x float> %13, i64 0, !dbg !33
  %15 = call float @_Z3powff(float noundef %14, float noundef 2.000000e+00) #6, !dbg !34
  %16 = load <2 x float>, ptr addrspace(5) %5, align 8, !dbg !35
  %17 = extractelement <2 x float> %16, i64 1, !dbg !35
  %18 = call float @_Z3powff(float noundef %17, float noundef 2.000000e+00) #6, !dbg !36
  %19 = fadd float %15, %18, !dbg !37
  %20 = call float @_Z3powff(float noundef %19, float noundef 5.000000e-01) #6, !dbg !38
  store float %20, ptr addrspace(5) %6, align 4, !dbg !39, !tbaa !22
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %7) #5, !dbg !40
  %21 = load float, ptr addrspace(5) %4, align 4, !dbg !41, !tbaa !22
  %22 = load float, ptr addrspace(5) %6, align 4, !dbg !42, !tbaa !22
  %23 = fmul float %21, %22, !dbg !43
  %24 = call float @_Z4exp2f(float noundef -3.000000e+00) #6, !dbg !44
  %25 = fmul float %23, %24, !dbg !45
  store float %25, ptr addrspace(5) %7, align 4, !dbg !46, !tbaa !22
  %26 = load float, ptr addrspace(5) %6, align 4, !dbg !47, !tbaa !22
  %27 = call float @_Z3powff(float noundef %26, float noundef 3.000000e+00) #6, !dbg !48
  %28 = insertelement <2 x float> poison, float %27, i64 0, !dbg !48
  %29 = shufflevector <2 x float> %28, <2 x float> poison, <2 x i32> zeroinitializer, !dbg !48
  %30 = load float, ptr addrspace(5) %7, align 4, !dbg !49, !tbaa !22
  %31 = call float @_Z3cosf(float noundef %30) #6, !dbg !50
  %32 = insertelement <2 x float> poison, float %31, i32 0, !dbg !51
  %33 = load float, ptr addrspace(5) %7, align 4, !dbg !52, !tbaa !22
  %34 = call float @_Z3sinf(float noundef %33) #6, !dbg !53
  %35 = insertelement <2 x float> %32, float %34, i32 1, !dbg !51
  store <2 x float> %35, ptr addrspace(5) %8, align 8, !dbg !54, !tbaa !30
  %36 = load <2 x float>, ptr addrspace(5) %8, align 8, !dbg !54, !tbaa !30
  %37 = fmul <2 x float> %29, %36, !dbg !55
  %38 = load ptr addrspace(1), ptr addrspace(5) %3, align 8, !dbg !56, !tbaa !20
  %39 = call i64 @_Z13get_global_idj(i32 noundef 0) #6, !dbg !57
  %40 = getelementptr inbounds nuw <2 x float>, ptr addrspace(1) %38, i64 %39, !dbg !56
  store <2 x float> %37, ptr addrspace(1) %40, align 8, !dbg !58, !tbaa !30
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %7) #5, !dbg !59
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %6) #5, !dbg !59
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %5) #5, !dbg !59
  ret void, !dbg !59
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p5(ptr addrspace(5) captures(none)) #2

; Function Attrs: convergent nounwind willreturn memory(none)
declare !dbg !60 hidden i64 @_Z13get_global_idj(i32 noundef) #3

; Function Attrs: convergent nounwind willreturn memory(none)
declare !dbg !61 hidden float @_Z3powff(float noundef, float noundef) #3

; Function Attrs: convergent nounwind willreturn memory(none)
declare !dbg !62 hidden float @_Z4exp2f(float noundef) #3

; Function Attrs: convergent nounwind willreturn memory(none)
declare !dbg !63 hidden float @_Z3cosf(float noundef) #3

; Function Attrs: convergent nounwind willreturn memory(none)
declare !dbg !64 hidden float @_Z3sinf(float noundef) #3

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p5(ptr addrspace(5) captures(none)) #2

attributes #0 = { convergent norecurse nounwind "amdgpu-flat-work-group-size"="1,256" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="gfx90a" "target-features"="+16-bit-insts,+atomic-buffer-global-pk-add-f16-insts,+atomic-fadd-rtn-insts,+atomic-fmin-fmax-global-f64,+ci-insts,+cube-insts,+cvt-pknorm-vop2-insts,+dl-insts,+dot1-insts,+dot10-insts,+dot2-insts,+dot3-insts,+dot4-insts,+dot5-insts,+dot6-insts,+dot7-insts,+dpp,+gfx8-insts,+gfx9-insts,+gfx90a-insts,+lerp-inst,+mai-insts,+qsad-insts,+s-memrealtime,+s-memtime-inst,+sad-insts,+wavefrontsize64" "uniform-work-group-size"="true" }
attributes #1 = { alwaysinline convergent norecurse nounwind "amdgpu-flat-work-group-size"="1,256" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="gfx90a" "target-features"="+16-bit-insts,+atomic-buffer-global-pk-add-f16-insts,+atomic-fadd-rtn-insts,+atomic-fmin-fmax-global-f64,+ci-insts,+cube-insts,+cvt-pknorm-vop2-insts,+dl-insts,+dot1-insts,+dot10-insts,+dot2-insts,+dot3-insts,+dot4-insts,+dot5-insts,+dot6-insts,+dot7-insts,+dpp,+gfx8-insts,+gfx9-insts,+gfx90a-insts,+lerp-inst,+mai-insts,+qsad-insts,+s-memrealtime,+s-memtime-inst,+sad-insts,+wavefrontsize64" }
attributes #2 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #3 = { convergent nounwind willreturn memory(none) "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="gfx90a" "target-features"="+16-bit-insts,+atomic-buffer-global-pk-add-f16-insts,+atomic-fadd-rtn-insts,+atomic-fmin-fmax-global-f64,+ci-insts,+cube-insts,+cvt-pknorm-vop2-insts,+dl-insts,+dot1-insts,+dot10-insts,+dot2-insts,+dot3-insts,+dot4-insts,+dot5-insts,+dot6-insts,+dot7-insts,+dpp,+gfx8-insts,+gfx9-insts,+gfx90a-insts,+lerp-inst,+mai-insts,+qsad-insts,+s-memrealtime,+s-memtime-inst,+sad-insts,+wavefrontsize64" }
attributes #4 = { convergent nounwind }
attributes #5 = { nounwind }
attributes #6 = { convergent nounwind willreturn memory(none) }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4, !5, !6}
!opencl.ocl.version = !{!7}
!llvm.errno.tbaa = !{!8}

!0 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !1, isOptimized: true, runtimeVersion: 0, emissionKind: LineTablesOnly, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "kernel.cl", directory: ".", checksumkind: CSK_MD5, checksum: "3d9403515d8b3e78270e726d02aeae3c")
!2 = !{i32 1, !"amdhsa_code_object_version", i32 600}
!3 = !{i32 7, !"Dwarf Version", i32 5}
!4 = !{i32 2, !"Debug Info Version", i32 3}
!5 = !{i32 1, !"wchar_size", i32 4}
!6 = !{i32 8, !"PIC Level", i32 2}
!7 = !{i32 1, i32 2}
!8 = !{!9, !9, i64 0}
!9 = !{!"int", !10, i64 0}
!10 = !{!"omnipotent char", !11, i64 0}
!11 = !{!"Simple C/C++ TBAA"}
!12 = distinct !DISubprogram(name: "swirl", scope: !1, file: !1, line: 4, type: !13, scopeLine: 4, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!13 = !DISubroutineType(types: !14)
!14 = !{}
!15 = !{i32 1, i32 0}
!16 = !{!"none", !"none"}
!17 = !{!"float2*", !"float"}
!18 = !{!"float __attribute__((ext_vector_type(2)))*", !"float"}
!19 = !{!"", !""}
!20 = !{!21, !21, i64 0}
!21 = !{!"any pointer", !10, i64 0}
!22 = !{!23, !23, i64 0}
!23 = !{!"float", !10, i64 0}
!24 = !DILocation(line: 4, column: 55, scope: !12)
!25 = !DILocation(line: 9, column: 1, scope: !12)
!26 = distinct !DISubprogram(name: "swirl", scope: !1, file: !1, line: 4, type: !13, scopeLine: 4, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!27 = !DILocation(line: 5, column: 5, scope: !26)
!28 = !DILocation(line: 5, column: 16, scope: !26)
!29 = !DILocation(line: 5, column: 23, scope: !26)
!30 = !{!10, !10, i64 0}
!31 = !DILocation(line: 5, column: 12, scope: !26)
!32 = !DILocation(line: 6, column: 5, scope: !26)
!33 = !DILocation(line: 6, column: 28, scope: !26)
!34 = !DILocation(line: 6, column: 24, scope: !26)
!35 = !DILocation(line: 6, column: 45, scope: !26)
!36 = !DILocation(line: 6, column: 41, scope: !26)
!37 = !DILocation(line: 6, column: 39, scope: !26)
!38 = !DILocation(line: 6, column: 20, scope: !26)
!39 = !DILocation(line: 6, column: 11, scope: !26)
!40 = !DILocation(line: 7, column: 5, scope: !26)
!41 = !DILocation(line: 7, column: 19, scope: !26)
!42 = !DILocation(line: 7, column: 27, scope: !26)
!43 = !DILocation(line: 7, column: 25, scope: !26)
!44 = !DILocation(line: 7, column: 36, scope: !26)
!45 = !DILocation(line: 7, column: 34, scope: !26)
!46 = !DILocation(line: 7, column: 11, scope: !26)
!47 = !DILocation(line: 8, column: 36, scope: !26)
!48 = !DILocation(line: 8, column: 32, scope: !26)
!49 = !DILocation(line: 8, column: 65, scope: !26)
!50 = !DILocation(line: 8, column: 61, scope: !26)
!51 = !DILocation(line: 8, column: 60, scope: !26)
!52 = !DILocation(line: 8, column: 77, scope: !26)
!53 = !DILocation(line: 8, column: 73, scope: !26)
!54 = !DILocation(line: 8, column: 52, scope: !26)
!55 = !DILocation(line: 8, column: 50, scope: !26)
!56 = !DILocation(line: 8, column: 5, scope: !26)
!57 = !DILocation(line: 8, column: 12, scope: !26)
!58 = !DILocation(line: 8, column: 30, scope: !26)
!59 = !DILocation(line: 9, column: 1, scope: !26)
!60 = !DISubprogram(name: "get_global_id", scope: !1, file: !1, line: 5, type: !13, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagOptimized)
!61 = !DISubprogram(name: "pow", scope: !1, file: !1, line: 6, type: !13, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagOptimized)
!62 = !DISubprogram(name: "exp2", scope: !1, file: !1, line: 7, type: !13, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagOptimized)
!63 = !DISubprogram(name: "cos", scope: !1, file: !1, line: 8, type: !13, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagOptimized)
!64 = !DISubprogram(name: "sin", scope: !1, file: !1, line: 8, type: !13, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagOptimized)
