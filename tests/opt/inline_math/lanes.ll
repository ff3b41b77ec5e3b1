; What the loop optimizer makes is always expanded.
; RUN: -passes=inline-math --max-ulp 4
target triple = "x86_64-pc-linux-gnu"

; CHECK-LABEL: @lanes(
; CHECK-NOT: call {{.*}}binade.lanes
; CHECK: ret
define <8 x float> @lanes(<8 x float> %x) cold {
  %root = call <8 x float> @binade.lanes.cbrt.v8f32(<8 x float> %x)
  %both = call { <8 x float>, <8 x float> } @binade.lanes.sincos.v8f32(<8 x float> %root)
  %sine = extractvalue { <8 x float>, <8 x float> } %both, 0
  ret <8 x float> %sine
}

declare <8 x float> @binade.lanes.cbrt.v8f32(<8 x float>)
declare { <8 x float>, <8 x float> } @binade.lanes.sincos.v8f32(<8 x float>)
