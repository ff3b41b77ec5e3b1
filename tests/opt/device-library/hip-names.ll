; RUN: -amdgpu-prelink -passes=amdgpu-simplifylib,instcombine
target triple = "amdgcn-amd-amdhsa"

; In HIP, a function with the mangled name of OpenCL's pown is the program's.
; CHECK-LABEL: @f(
; CHECK-NEXT: call fast double @_Z4powndi(
define double @f(double %x, i32 %n) {
  %r = call fast double @_Z4powndi(double %x, i32 %n)
  ret double %r
}

declare double @_Z4powndi(double, i32)

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdgpu_printf_kind", !"hostcall"}
