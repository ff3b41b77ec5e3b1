; llvm23.bc is this file, from `clang-23 -cc1 -x ir -disable-llvm-passes -emit-llvm-bc llvm23.ll`.
module asm(target_features: "+avx", target_cpu: "znver2")
    "nop"
    "ret"

@byte = global b8 3
@lanes = global <2 x b32> <b32 1, b32 2>
@wide = global b128 123456789012345678901234567890
@zero = global b32 0

define void @f(ptr dead_on_return(8) %p, ptr dead_on_return %q, i32 %i) #0 prefalign(16) {
  %a = sitofp nnan i32 %i to float
  %b = uitofp nnan nneg i32 %i to float
  %c = atomicrmw fmaximumnum ptr %p, float %a monotonic, align 4
  %d = atomicrmw volatile elementwise add ptr %p, <2 x i32> zeroinitializer monotonic, align 8
  ret void
}

declare void @g() #1

declare void @h() #2

attributes #0 = { denormal_fpenv(preservesign|positivezero, float: dynamic|ieee) memory(read, target_mem0: write) }
attributes #1 = { flatten noipa nooutline denormal_fpenv(preservesign) }
attributes #2 = { denormal_fpenv(float: preservesign) }
