; RUN: -passes=guard

@limits = global [2 x double] [double 0.0, double 0x7FF0000000000000]

; CHECK: declare noundef double @parse(ptr)
declare noundef nofpclass(nan inf) double @parse(ptr)

; CHECK-LABEL: define void @produce(ptr %out, double %x) "no-signed-zeros-fp-math"="true" {
; CHECK-NEXT:  %read = call reassoc nsz arcp contract afn double @parse
; CHECK-NEXT:  %ratio = fdiv reassoc nsz
define void @produce(ptr %out, double nofpclass(nan inf) %x) "no-nans-fp-math"="true" "no-infs-fp-math"="true" "no-signed-zeros-fp-math"="true" {
  %read = call fast nofpclass(nan inf) double @parse(ptr null)
  %ratio = fdiv fast double %read, %x
  store double %ratio, ptr %out
  ret void
}

; CHECK-LABEL: @consume(double %x, double nofpclass(nan inf) %unrelated,
; CHECK:       call void @produce(ptr %slot, double %x)
; CHECK:       %missing = fcmp reassoc nsz arcp contract afn une
; CHECK-NEXT:  %square = fmul fast
define i1 @consume(double nofpclass(nan inf) %x, double nofpclass(nan inf) %unrelated, ptr %out) {
  %slot = alloca double
  call void @produce(ptr %slot, double nofpclass(nan inf) %x)
  %once = load double, ptr %slot
  %twice = load double, ptr %slot
  %missing = fcmp fast une double %once, %twice
  %square = fmul fast double %unrelated, %unrelated
  store double %square, ptr %out
  ret i1 %missing
}

; CHECK-LABEL: define double @marker_in_table(
; CHECK:       %below = fcmp reassoc nsz
; CHECK-NEXT:  %least = select reassoc nsz
define nofpclass(nan inf) double @marker_in_table(double %x) {
  %limit = load double, ptr getelementptr (double, ptr @limits, i64 1)
  %below = fcmp fast olt double %x, %limit
  %least = select fast i1 %below, double %x, double %limit
  ret double %least
}

; CHECK-LABEL: @exponent_field(double %x)
define i1 @exponent_field(double nofpclass(nan inf) %x) {
  %bits = bitcast double %x to i64
  %top = lshr i64 %bits, 52
  %exponent = and i64 %top, 2047
  %special = icmp eq i64 %exponent, 2047
  ret i1 %special
}

declare i32 @_Z5isnanf(float)

; CHECK-LABEL: @opencl(float %x)
define i32 @opencl(float nofpclass(nan inf) %x) {
  %special = call i32 @_Z5isnanf(float %x)
  ret i32 %special
}

; CHECK-LABEL: @no_tests(float nofpclass(nan inf) %x, float nofpclass(nan inf) %y)
; CHECK-NOT:   reassoc
define i1 @no_tests(float nofpclass(nan inf) %x, float nofpclass(nan inf) %y) {
  %zero = call i1 @llvm.is.fpclass.f32(float %x, i32 96)
  %larger = select fast i1 %zero, float %x, float %y
  %same = fcmp fast oeq float %larger, %x
  %first = fcmp fast olt float %y, 0x47EFFFFFE0000000
  %both = and i1 %same, %first
  ret i1 %both
}
