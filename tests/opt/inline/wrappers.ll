; RUN: -passes=inline

declare float @powf(float, float) nounwind
declare float @expf(float) nounwind
declare float @may_throw(float)
declare i32 @personality(...)

define linkonce_odr float @inner(float %x, float %y) {
  %r = tail call fast float @powf(float %x, float %y)
  ret float %r
}
define linkonce_odr float @outer(float %x) {
  %r = call float @inner(float %x, float 2.0)
  ret float %r
}
define internal float @throwing(float %x) {
  %r = call float @may_throw(float %x)
  ret float %r
}

; CHECK-LABEL: @nested_and_invoked(
; CHECK:       [[R:%.*]] = call fast float @powf(float %x, float 2.0
; CHECK:       invoke float @throwing(float [[R]])
; CHECK:       phi i32 [ 2, %next ]{{$}}
define float @nested_and_invoked(float %x) personality ptr @personality {
entry:
  %a = invoke float @outer(float %x) to label %next unwind label %pad
next:
  %b = invoke float @throwing(float %a) to label %done unwind label %pad
done:
  ret float %b
pad:
  %from = phi i32 [ 1, %entry ], [ 2, %next ]
  %caught = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %caught
}

define weak float @replaceable(float %x) { ret float %x }
define float @apart(float %x) noinline { ret float %x }
define float @other_processor(float %x) "target-features"="+avx2" { ret float %x }
define float @other_denormals(float %x) "denormal-fp-math"="preserve-sign" { ret float %x }
define float @sinf(float %x) { ret float %x }
define float @endless(float %x) {
  %r = call float @endless(float %x)
  ret float %r
}

; CHECK-LABEL: @refused(
; CHECK-COUNT-8: = call
define float @refused(float %x) {
  %a = call float @replaceable(float %x)
  %b = call float @apart(float %a)
  %c = call float @other_processor(float %b)
  %d = call float @other_denormals(float %c)
  %e = call float @sinf(float %d)
  %f = call float @endless(float %e)
  %g = call float @outer(float %f) noinline
  %h = call float @outer(float %g, i32 0)
  ret float %h
}

define float @helper(float %x) {
  %negative = fcmp olt float %x, 0.0
  br i1 %negative, label %early, label %late
early:
  ret float 0.0
late:
  %r = call float @expf(float %x)
  ret float %r
}

; CHECK-LABEL: @helper_only_in_loop(
; CHECK:       %first = call float @helper(float %x)
; CHECK:       %v = phi float [ %first, %entry ], [ [[NEXT:%.*]], %[[LATCH:.*]] ]
; CHECK:       call float @expf(float %v)
; CHECK:       {{^}}[[LATCH]]:
; CHECK-NEXT:  [[NEXT]] = phi float [ 0.0
define float @helper_only_in_loop(float %x, i1 %again) {
entry:
  %first = call float @helper(float %x)
  br label %loop
loop:
  %v = phi float [ %first, %entry ], [ %next, %loop ]
  %next = call float @helper(float %v)
  br i1 %again, label %loop, label %exit
exit:
  ret float %next
}
