; RUN: -passes=verify --reprint
; Every kind of instruction and constant comes back as it was written.
%pair = type { i32, [2 x float] }
@table = constant %pair { i32 1, [2 x float] [float 1.5, float 0x36A0000000000000] }
@"odd name" = global [3 x i8] c"a\00\22"

; CHECK-LABEL: define internal fastcc noundef float @all(ptr captures(none) %p, i32 %0, <2 x half> %v) #0 personality ptr @personality {
define internal fastcc noundef float @all(ptr captures(none) %p, i32, <2 x half> %v) #0 personality ptr @personality {
  ; CHECK-NEXT: %2 = alloca double, i32 %0, align 16
  %5 = alloca double, i32 %0, align 16
  ; CHECK-NEXT: %3 = load atomic volatile i32, ptr %p syncscope("agent") acquire, align 4, !range !0
  load atomic volatile i32, ptr %p syncscope("agent") acquire, align 4, !range !0
  ; CHECK-NEXT: %4 = cmpxchg weak ptr %p, i32 %3, i32 -1 acq_rel monotonic
  %9 = cmpxchg weak ptr %p, i32 %6, i32 4294967295 acq_rel monotonic
  ; CHECK-NEXT: %old = extractvalue { i32, i1 } %4, 0
  %old = extractvalue { i32, i1 } %9, 0
  ; CHECK-NEXT: %at = getelementptr inbounds nuw %pair, ptr @table, i32 %old, i32 1, i64 0
  %at = getelementptr inbounds nuw %pair, ptr @table, i32 %old, i32 1, i64 0
  ; CHECK-NEXT: store x86_fp80 0xK3FFF8000000000000000, ptr getelementptr inbounds (i8, ptr @"odd name", i64 1)
  store x86_fp80 0xK3FFF8000000000000000, ptr getelementptr inbounds (i8, ptr @"odd\20name", i64 1)
  ; CHECK-NEXT: store ppc_fp128 0xM3FF00000000000000000000000000000, ptr %2
  store ppc_fp128 0xM3FF00000000000000000000000000000, ptr %5
  ; CHECK-NEXT: %w = shufflevector <2 x half> %v, <2 x half> splat (half 0xH3C00), <3 x i32> <i32 0, i32 poison, i32 3>
  %w = shufflevector <2 x half> %v, <2 x half> <half 1.0, half 1.0>, <3 x i32> <i32 0, i32 poison, i32 3>
  ; CHECK-NEXT: switch i32 %0, label %"the end" [
  ; CHECK-NEXT: i32 7, label %call
  switch i32 %0, label %"the end" [ i32 7, label %call ]
call:
  ; CHECK: %r = invoke nofpclass(nan) float (i32, ...) @variadic(i32 signext 1, i256 -2) [ "deopt"(ptr %p) ]
  ; CHECK-NEXT: to label %"the end" unwind label %pad
  %r = invoke nofpclass(nan) float (i32, ...) @variadic(i32 signext 1, i256 -2) [ "deopt"(ptr %p) ] to label %"the end" unwind label %pad
pad:
  ; CHECK: %caught = landingpad { ptr, i32 } cleanup catch ptr null
  %caught = landingpad { ptr, i32 } cleanup catch ptr null
  resume { ptr, i32 } %caught
"the end":
  ; CHECK: %s = phi nnan nsz float [ 0x7FF4000000000000, %1 ], [ %r, %call ]
  %s = phi nsz nnan float [ 0x7FF4000000000000, %1 ], [ %r, %call ]
  ret float %s
}

declare float @variadic(i32, ...)
declare i32 @personality(...)
attributes #0 = { noinline }
!0 = !{i32 0, i32 9}
