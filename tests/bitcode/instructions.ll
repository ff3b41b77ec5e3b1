; Assembled by LLVM 15 19 22
target datalayout = "A5"

declare float @callee(float, ...)
declare i32 @personality(...)
declare void @plain()

define <2 x float> @arithmetic(float %x, <2 x float> %0, i32 %n) {
  %2 = fadd nnan float %x, 1.0
  %3 = fsub ninf nsz float %2, %x
  %4 = fmul arcp contract float %3, %3
  %5 = fdiv afn float %4, %x, !fpmath !0
  %6 = frem reassoc float %5, %x
  %7 = fneg fast float %6
  %8 = fcmp nnan ult <2 x float> %0, zeroinitializer
  %9 = select nsz <2 x i1> %8, <2 x float> %0, <2 x float> undef
  %sum = add nuw nsw i32 %n, -1
  %10 = ashr exact i32 %sum, 2
  %11 = insertelement <2 x float> %9, float %7, i32 %10
  %12 = shufflevector <2 x float> %11, <2 x float> %0, <3 x i32> <i32 3, i32 undef, i32 0>
  %13 = extractelement <3 x float> %12, i64 1
  %14 = tail call afn float (float, ...) @callee(float noundef %13, i8 zeroext 1) [ "tag"(i32 %n), "empty"() ]
  %15 = fpext float %14 to double
  %16 = freeze <2 x float> %11
  ret <2 x float> %16
}

define i32 @memory(ptr %p, <2 x i64> %i) {
  %slot = alloca [2 x i32], i64 3, align 4294967296, addrspace(5)
  store volatile i32 1, ptr addrspace(5) %slot, align 2
  %many = getelementptr inbounds i32, ptr %p, <2 x i64> %i
  %one = extractelement <2 x ptr> %many, i32 0
  %old = load atomic i32, ptr %one syncscope("agent") acquire, align 4
  %pair = cmpxchg weak ptr %p, i32 %old, i32 2 acq_rel monotonic
  %changed = insertvalue { i32, i1 } %pair, i1 false, 1
  %seen = extractvalue { i32, i1 } %changed, 0
  fence syncscope("singlethread") seq_cst
  %sum = atomicrmw volatile umax ptr %p, i32 %seen release
  %next = va_arg ptr %p, i32
  ret i32 %sum
}

define float @used_before_defined(i32 %n) {
  switch i32 %n, label %late [ i32 1, label %"the end" i32 -7, label %late ]
early:
  %twice = fmul float %value, %value
  %test = fcmp oeq float %twice, %value
  br i1 %test, label %late, label %"the end"
late:
  %value = phi nnan float [ 1.0, %0 ], [ 1.0, %0 ], [ %twice, %early ]
  br label %early
"the end":
  call void asm sideeffect inteldialect "nop", "~{memory}"()
  callbr void asm "", "!i"() to label %out [label %never]
never:
  unreachable
out:
  ret float 0.0
}

define void @landing() personality ptr @personality {
  invoke coldcc void @plain() to label %1 unwind label %2
  ret void
  %3 = landingpad { ptr, i32 } cleanup catch ptr null filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %3
}

define void @funclets() personality ptr @personality {
  invoke void @plain() to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind label %clean
handler:
  %catch = catchpad within %switch [ptr null, i32 64]
  catchret from %catch to label %done
clean:
  %pad = cleanuppad within none []
  cleanupret from %pad unwind to caller
done:
  ret void
}

define float @forward(float %x, ...) {
  %y = musttail call float (float, ...) @callee(float %x, ...)
  ret float %y
}

!0 = !{float 2.5}
