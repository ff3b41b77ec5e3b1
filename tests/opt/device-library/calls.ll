; RUN(ALL,PRELINK): -passes=amdgpu-simplifylib -amdgpu-prelink
; RUN(ALL,LINKED): -passes=amdgpu-simplifylib
; RUN(NATIVE): -passes=amdgpu-usenative -amdgpu-prelink -amdgpu-use-native=sin,cos
target triple = "amdgcn-amd-amdhsa"

; ALL-LABEL: @across_blocks(
; LINKED: addrspacecast
; LINKED-NEXT: @_Z6sincosfPf(
; PRELINK: [[SLOT:%.*]] = alloca float, align 4, addrspace(5)
; PRELINK-NEXT: call nnan float @_Z6sincosfPU3AS5f(float %x, ptr addrspace(5) [[SLOT]]), !fpmath !{float 0x4000000000000000}
; PRELINK-NOT: call
; NATIVE-LABEL: @across_blocks(
; NATIVE: call nnan nsz float @_Z10native_sinf(
define float @across_blocks(float %x, i1 %c) {
entry:
  br i1 %c, label %sine, label %cosine
sine:
  %s = call nnan nsz float @_Z3sinf(float %x), !fpmath !{float 2.0}
  ret float %s
cosine:
  %k = call nnan afn float @_Z3cosf(float %x), !fpmath !{float 4.0}
  ret float %k
}

; ALL-LABEL: @existing(
; ALL: call double @_Z6sincosd
; ALL-NOT: call
; ALL: store double {{.*}}, ptr %out
; NATIVE-LABEL: @existing(
; NATIVE-NEXT: @_Z3cosd
define double @existing(double %x, ptr %out) {
  %k = call double @_Z3cosd(double %x)
  %s = call double @_Z6sincosdPd(double %x, ptr %out)
  %r = fadd double %s, %k
  ret double %r
}

; NATIVE-LABEL: @split(
; NATIVE-NEXT: @_Z10native_sinf
; NATIVE-NEXT: [[COS:%.*]] = call float @_Z10native_cosf
; NATIVE-NEXT: store float [[COS]], ptr %out
define float @split(float %x, ptr %out) {
  %s = call float @_Z6sincosfPf(float %x, ptr %out)
  ret float %s
}

; ALL-LABEL: @intrinsics(
; ALL: shufflevector
; ALL-NEXT: call <2 x float> @llvm.minnum.v2f32
; ALL-NEXT: call <2 x float> @_Z5floorDv2_f({{.*}}) noinline
; ALL-NEXT: call <2 x float> @_Z3expDv2_f(
define <2 x float> @intrinsics(<2 x float> %v, float %limit) minsize {
  %a = call <2 x float> @_Z4fminDv2_ff(<2 x float> %v, float %limit)
  %b = call <2 x float> @_Z5floorDv2_f(<2 x float> %a) noinline
  %c = call <2 x float> @_Z3expDv2_f(<2 x float> %b)
  ret <2 x float> %c
}

; ALL-LABEL: @pipes(
; PRELINK-NEXT: @__read_pipe_2_16(ptr addrspace(1) %pipe, ptr %packet)
; LINKED-NEXT: @__read_pipe_2(
; ALL-NEXT: @__read_pipe_2({{.*}} i32 12, i32 4)
define void @pipes(ptr addrspace(1) %pipe, ptr %packet) {
  call i32 @__read_pipe_2(ptr addrspace(1) %pipe, ptr %packet, i32 16, i32 16)
  call i32 @__read_pipe_2(ptr addrspace(1) %pipe, ptr %packet, i32 12, i32 4)
  ret void
}

declare float @_Z3sinf(float)
declare float @_Z3cosf(float)
declare double @_Z3cosd(double)
declare double @_Z6sincosdPd(double, ptr)
declare float @_Z6sincosfPf(float, ptr)
declare <2 x float> @_Z4fminDv2_ff(<2 x float>, float)
declare <2 x float> @_Z5floorDv2_f(<2 x float>)
declare <2 x float> @_Z3expDv2_f(<2 x float>)
declare i32 @__read_pipe_2(ptr addrspace(1), ptr, i32, i32)
