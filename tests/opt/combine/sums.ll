; RUN: -passes=instcombine

; CHECK-LABEL: @cancels_at_any_depth(
; CHECK-NEXT: %[[R:.*]] = fsub reassoc nsz float %b, %c
; CHECK-NEXT: ret float %[[R]]
define float @cancels_at_any_depth(float %a, float %b, float %c, float %d) {
  %1 = fadd reassoc nsz float %a, %b
  %2 = fsub reassoc nsz float %1, %c
  %3 = fadd reassoc nsz float %2, %d
  %4 = fadd reassoc nsz float %d, %a
  %5 = fsub reassoc nsz float %3, %4
  ret float %5
}

; CHECK-LABEL: @collects_in_vectors(
; CHECK-NEXT: %[[X:.*]] = fmul reassoc nsz <2 x double> %x, splat (double 4.0{{.*}})
; CHECK-NEXT: fadd reassoc nsz <2 x double> %[[X]], %y
; CHECK-NEXT: ret
define <2 x double> @collects_in_vectors(<2 x double> %x, <2 x double> %y) {
  %1 = fmul reassoc nsz <2 x double> %x, splat (double 3.0)
  %2 = fadd reassoc nsz <2 x double> %1, %y
  %3 = fadd reassoc nsz <2 x double> %2, %x
  ret <2 x double> %3
}

; CHECK-LABEL: @a_strict_part_stays_whole(
; CHECK-COUNT-2: fadd
; CHECK-NEXT: fsub
define float @a_strict_part_stays_whole(float %x, float %y, float %z) {
  %1 = fadd float %x, %z
  %2 = fadd reassoc nsz float %y, %z
  %3 = fsub reassoc nsz float %1, %2
  ret float %3
}

; CHECK-LABEL: @constants_do_not_overflow(
; CHECK-COUNT-3: fadd
define half @constants_do_not_overflow(half %x, half %y) {
  %1 = fadd reassoc nsz half %x, 60000.0
  %2 = fadd reassoc nsz half %y, 60000.0
  %3 = fadd reassoc nsz half %1, %2
  ret half %3
}
