; What both modules of every case start with.
@table = constant [2 x float] [float 1.5, float 2.5]
declare float @powf(float, float)
declare float @fminf(float, float)
declare float @_Z3powff(float, float)
declare float @__ocml_pow_f32(float, float)
declare float @_Z6sincosfPf(float, ptr)
declare float @mystery(float)
declare void @use(float)
define float @twice(float %x) {
  %r = fadd float %x, %x
  ret float %r
}

; CASE adding zero changes -0
; EXPECT %x = -0.0
define float @f(float %x) {
  %r = fadd float %x, 0.0
  ret float %r
}
; AFTER
define float @f(float %x) {
  ret float %x
}

; CASE nsz allows that
; EXPECT passed
define float @f(float %x) {
  %r = fadd nsz float %x, 0.0
  ret float %r
}
; AFTER
define float @f(float %x) {
  ret float %x
}

; CASE nsz may not be added
; EXPECT counterexample
define float @f(float %x, float %y) {
  %r = fmul float %x, %y
  ret float %r
}
; AFTER
define float @f(float %x, float %y) {
  %r = fmul nsz float %x, %y
  ret float %r
}

; CASE nnan makes poison, which allows anything
; EXPECT passed
define float @f(float %x) {
  %r = fsub nnan float %x, %x
  ret float %r
}
; AFTER
define float @f(float %x) {
  ret float 0.0
}

; CASE ninf may not be added
; EXPECT after:  poison
define float @f(float %x, float %y) {
  %r = fadd float %x, %y
  ret float %r
}
; AFTER
define float @f(float %x, float %y) {
  %r = fadd ninf float %x, %y
  ret float %r
}

; CASE nofpclass makes poison
; EXPECT passed
define float @f(float nofpclass(nzero) %x) {
  %r = fadd float %x, 0.0
  ret float %r
}
; AFTER
define float @f(float nofpclass(nzero) %x) {
  ret float %x
}

; CASE select holds back poison
; EXPECT after:  poison
define i1 @f(i1 %a, i1 %b) {
  %r = select i1 %a, i1 %b, i1 false
  ret i1 %r
}
; AFTER
define i1 @f(i1 %a, i1 %b) {
  %r = and i1 %a, %b
  ret i1 %r
}

; CASE arithmetic may give any NaN
; EXPECT passed
define float @f(float %x) {
  %r = fsub float -0.0, %x
  ret float %r
}
; AFTER
define float @f(float %x) {
  %r = fneg float %x
  ret float %r
}

; CASE fneg may not
; EXPECT NaN
define float @f(float %x) {
  %r = fneg float %x
  ret float %r
}
; AFTER
define float @f(float %x) {
  %r = fsub float -0.0, %x
  ret float %r
}

; CASE canonicalize quiets
; EXPECT NaN
define float @f(float %x) {
  %r = call float @llvm.canonicalize.f32(float %x)
  ret float %r
}
; AFTER
define float @f(float %x) {
  ret float %x
}

; CASE the bits of a NaN may be those of an operand
; EXPECT passed
define i32 @f(float %x) {
  %r = fmul float %x, 1.0
  %b = bitcast float %r to i32
  ret i32 %b
}
; AFTER
define i32 @f(float %x) {
  %b = bitcast float %x to i32
  ret i32 %b
}

; CASE undef may become a constant
; EXPECT passed
define <2 x float> @f(float %x) {
  %r = insertelement <2 x float> undef, float %x, i32 0
  ret <2 x float> %r
}
; AFTER
define <2 x float> @f(float %x) {
  %r = insertelement <2 x float> zeroinitializer, float %x, i32 0
  ret <2 x float> %r
}

; CASE but not poison
; EXPECT element 1 of the result after:  poison
define <2 x float> @f(float %x) {
  %r = insertelement <2 x float> undef, float %x, i32 0
  ret <2 x float> %r
}
; AFTER
define <2 x float> @f(float %x) {
  %r = insertelement <2 x float> poison, float %x, i32 0
  ret <2 x float> %r
}

; CASE a reciprocal rounds differently
; EXPECT 1 ULP away
define float @f(float %x) {
  %r = fdiv float %x, 3.0
  ret float %r
}
; AFTER
define float @f(float %x) {
  %r = fmul float %x, 0x3FD5555560000000
  ret float %r
}

; CASE which --max-ulp can allow
; ARGS --max-ulp 1
; EXPECT largest distance 1 ULP
define float @f(float %x) {
  %r = fdiv float %x, 3.0
  ret float %r
}
; AFTER
define float @f(float %x) {
  %r = fmul float %x, 0x3FD5555560000000
  ret float %r
}

; CASE and so can arcp
; EXPECT largest distance 1 ULP
define float @f(float %x) {
  %r = fdiv arcp float %x, 3.0
  ret float %r
}
; AFTER
define float @f(float %x) {
  %r = fmul float %x, 0x3FD5555560000000
  ret float %r
}

; CASE unless --max-ulp is tighter
; ARGS --max-ulp 0
; EXPECT 1 ULP away
define float @f(float %x) {
  %r = fdiv arcp float %x, 3.0
  ret float %r
}
; AFTER
define float @f(float %x) {
  %r = fmul float %x, 0x3FD5555560000000
  ret float %r
}

; CASE reassoc allows regrouping
; EXPECT passed
define float @f(float %x, float %y, float %z) {
  %s = fadd reassoc nsz float %x, %y
  %r = fadd reassoc nsz float %s, %z
  ret float %r
}
; AFTER
define float @f(float %x, float %y, float %z) {
  %s = fadd reassoc nsz float %y, %z
  %r = fadd reassoc nsz float %s, %x
  ret float %r
}

; CASE but no other sum
; EXPECT counterexample
define float @f(float %x, float %y, float %z) {
  %s = fadd reassoc nsz float %x, %y
  %r = fadd reassoc nsz float %s, %z
  ret float %r
}
; AFTER
define float @f(float %x, float %y, float %z) {
  %s = fsub reassoc nsz float %y, %z
  %r = fadd reassoc nsz float %s, %x
  ret float %r
}

; CASE fusing needs contract
; EXPECT counterexample
define float @f(float %x, float %y, float %z) {
  %p = fmul float %x, %y
  %r = fadd float %p, %z
  ret float %r
}
; AFTER
define float @f(float %x, float %y, float %z) {
  %r = call float @llvm.fma.f32(float %x, float %y, float %z)
  ret float %r
}

; CASE and is allowed by it
; EXPECT passed
define float @f(float %x, float %y, float %z) {
  %p = fmul contract float %x, %y
  %r = fadd contract float %p, %z
  ret float %r
}
; AFTER
define float @f(float %x, float %y, float %z) {
  %r = call contract float @llvm.fma.f32(float %x, float %y, float %z)
  ret float %r
}

; CASE fmuladd may be split
; EXPECT passed
define float @f(float %x, float %y, float %z) {
  %r = call float @llvm.fmuladd.f32(float %x, float %y, float %z)
  ret float %r
}
; AFTER
define float @f(float %x, float %y, float %z) {
  %p = fmul float %x, %y
  %r = fadd float %p, %z
  ret float %r
}

; CASE fma may not
; EXPECT counterexample
define float @f(float %x, float %y, float %z) {
  %r = call float @llvm.fma.f32(float %x, float %y, float %z)
  ret float %r
}
; AFTER
define float @f(float %x, float %y, float %z) {
  %r = call float @llvm.fmuladd.f32(float %x, float %y, float %z)
  ret float %r
}

; CASE a comparison with zero is a class test
; EXPECT passed
define i1 @f(float %x) {
  %r = fcmp oeq float %x, 0.0
  ret i1 %r
}
; AFTER
define i1 @f(float %x) {
  %r = call i1 @llvm.is.fpclass.f32(float %x, i32 96)
  ret i1 %r
}

; CASE unless subnormals are flushed
; EXPECT e-45
define i1 @f(float %x) "denormal-fp-math"="preserve-sign" {
  %r = fcmp oeq float %x, 0.0
  ret i1 %r
}
; AFTER
define i1 @f(float %x) "denormal-fp-math"="preserve-sign" {
  %r = call i1 @llvm.is.fpclass.f32(float %x, i32 96)
  ret i1 %r
}

; CASE or may be
; EXPECT denormals = p
define i1 @f(float %x) "denormal-fp-math"="dynamic" {
  %r = fcmp oeq float %x, 0.0
  ret i1 %r
}
; AFTER
define i1 @f(float %x) "denormal-fp-math"="dynamic" {
  %r = call i1 @llvm.is.fpclass.f32(float %x, i32 96)
  ret i1 %r
}

; CASE an identity need not flush
; EXPECT passed
define float @f(float %x) "denormal-fp-math"="preserve-sign" {
  %r = fmul float %x, 1.0
  ret float %r
}
; AFTER
define float @f(float %x) "denormal-fp-math"="preserve-sign" {
  ret float %x
}

; CASE minnum orders the zeros
; EXPECT 0.0
define float @f(float %x, float %y) {
  %r = call float @llvm.minnum.f32(float %x, float %y)
  ret float %r
}
; AFTER
define float @f(float %x, float %y) {
  %r = call nsz float @llvm.minnum.f32(float %x, float %y)
  ret float %r
}

; CASE fminf does not
; EXPECT passed
define float @f(float %x, float %y) {
  %r = call float @fminf(float %x, float %y)
  ret float %r
}
; AFTER
define float @f(float %x, float %y) {
  %r = call nsz float @llvm.minnum.f32(float %x, float %y)
  ret float %r
}

; CASE pow is not sqrt at -0
; EXPECT %x = -0.0
define float @f(float %x) {
  %r = call float @_Z3powff(float %x, float 0.5)
  ret float %r
}
; AFTER
define float @f(float %x) {
  %r = call float @llvm.sqrt.f32(float %x)
  ret float %r
}

; CASE spellings agree
; EXPECT passed
define float @f(float %x, float %y) {
  %r = call float @__ocml_pow_f32(float %x, float %y)
  ret float %r
}
; AFTER
define float @f(float %x, float %y) {
  %r = call float @llvm.pow.f32(float %x, float %y)
  ret float %r
}

; CASE errno must be kept
; EXPECT errno before: ERANGE
define float @f(float %x) {
  %r = call float @powf(float %x, float 2.0)
  ret float %r
}
; AFTER
define float @f(float %x) {
  %r = fmul float %x, %x
  ret float %r
}

; CASE where the call may set it
; EXPECT passed
define float @f(float %x) {
  %r = call float @powf(float %x, float 2.0) memory(none)
  ret float %r
}
; AFTER
define float @f(float %x) {
  %r = fmul float %x, %x
  ret float %r
}

; CASE afn does not allow a NaN
; EXPECT after:  NaN
define float @f(float %x, float %y) {
  %r = call afn float @llvm.pow.f32(float %x, float %y)
  ret float %r
}
; AFTER
define float @f(float %x, float %y) {
  %l = call afn float @llvm.log2.f32(float %x)
  %p = fmul afn float %l, %y
  %r = call afn float @llvm.exp2.f32(float %p)
  ret float %r
}

; CASE sincos stores its cosine
; EXPECT passed
define float @f(float %x) {
  %r = call float @llvm.cos.f32(float %x)
  ret float %r
}
; AFTER
define float @f(float %x) {
  %p = alloca float
  %s = call float @_Z6sincosfPf(float %x, ptr %p)
  %r = load float, ptr %p
  ret float %r
}

; CASE a dynamic rounding mode may be any
; EXPECT rounding = 
define float @f() strictfp {
  %r = call float @llvm.experimental.constrained.fsub.f32(float 1.0, float 1.0, metadata !"round.dynamic", metadata !"fpexcept.ignore")
  ret float %r
}
; AFTER
define float @f() strictfp {
  ret float 0.0
}

; CASE strict exceptions must be kept
; EXPECT exceptions before: division by zero
define float @f() strictfp {
  %r = call float @llvm.experimental.constrained.fdiv.f32(float 1.0, float 0.0, metadata !"round.tonearest", metadata !"fpexcept.strict")
  ret float %r
}
; AFTER
define float @f() strictfp {
  ret float 0x7FF0000000000000
}

; CASE memory may be accessed in vectors
; EXPECT passed
define void @f(ptr %p) {
  %a = load float, ptr %p
  %q = getelementptr float, ptr %p, i64 1
  %b = load float, ptr %q
  store float %b, ptr %p
  store float %a, ptr %q
  ret void
}
; AFTER
define void @f(ptr %p) {
  %v = load <2 x float>, ptr %p
  %w = shufflevector <2 x float> %v, <2 x float> poison, <2 x i32> <i32 1, i32 0>
  store <2 x float> %w, ptr %p
  ret void
}

; CASE and what is left in it counts
; EXPECT memory at %p + 4 after
define void @f(ptr %p) {
  %a = load float, ptr %p
  %q = getelementptr float, ptr %p, i64 1
  %b = load float, ptr %q
  store float %b, ptr %p
  store float %a, ptr %q
  ret void
}
; AFTER
define void @f(ptr %p) {
  %v = load <2 x float>, ptr %p
  %w = shufflevector <2 x float> %v, <2 x float> poison, <2 x i32> <i32 1, i32 1>
  store <2 x float> %w, ptr %p
  ret void
}

; CASE constants are read
; EXPECT passed
define float @f() {
  %p = getelementptr [2 x float], ptr @table, i64 0, i64 1
  %r = load float, ptr %p
  ret float %r
}
; AFTER
define float @f() {
  ret float 2.5
}

; CASE a value may be read as another type
; EXPECT passed
define i16 @f(float %x) {
  %p = alloca float
  store float %x, ptr %p
  %r = load i16, ptr %p
  ret i16 %r
}
; AFTER
define i16 @f(float %x) {
  %v = bitcast float %x to <2 x i16>
  %r = extractelement <2 x i16> %v, i32 0
  ret i16 %r
}

; CASE loops run
; EXPECT passed
define float @f(float %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %s = phi float [ %x, %entry ], [ %r, %loop ]
  %r = fadd float %s, %s
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 3
  br i1 %more, label %loop, label %done
done:
  ret float %r
}
; AFTER
define float @f(float %x) {
  %r = fmul float %x, 8.0
  ret float %r
}

; CASE as often as they should
; EXPECT counterexample
define float @f(float %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %s = phi float [ %x, %entry ], [ %r, %loop ]
  %r = fadd float %s, %s
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 3
  br i1 %more, label %loop, label %done
done:
  ret float %r
}
; AFTER
define float @f(float %x) {
  %r = fmul float %x, 4.0
  ret float %r
}

; CASE constants and their neighbours are tried
; EXPECT %x = 1234.5
define i1 @f(float %x) {
  %r = fcmp olt float %x, 1234.5
  ret i1 %r
}
; AFTER
define i1 @f(float %x) {
  %r = fcmp ole float %x, 1234.5
  ret i1 %r
}

; CASE defined functions are called
; EXPECT passed
define float @f(float %x) {
  %r = call float @twice(float %x)
  ret float %r
}
; AFTER
define float @f(float %x) {
  %r = fmul float %x, 2.0
  ret float %r
}

; CASE calls to others are compared
; EXPECT value 1 passed to call 1
define void @f(float %x) {
  call void @use(float %x)
  ret void
}
; AFTER
define void @f(float %x) {
  call void @use(float 0.0)
  ret void
}

; CASE undefined behaviour may not be added
; EXPECT undefined: a division
define i32 @f(i32 %n) {
  ret i32 1
}
; AFTER
define i32 @f(i32 %n) {
  %r = udiv i32 %n, %n
  ret i32 %r
}

; CASE an unknown function is skipped
; EXPECT skipped: cannot run a call to @mystery
define float @f(float %x) {
  %r = call float @mystery(float %x)
  ret float %r
}
; AFTER
define float @f(float %x) {
  %r = call float @mystery(float %x)
  ret float %r
}

; CASE so is an endless loop
; ARGS --inputs 1
; EXPECT skipped: every run passed the step limit
define void @f() {
  br label %loop
loop:
  br label %loop
}
; AFTER
define void @f() {
  br label %loop
loop:
  br label %loop
}
