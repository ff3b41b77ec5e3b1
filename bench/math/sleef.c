/* The same loops over SLEEF's AVX2 functions: the 3.5 ULP one, or else the quickest that it has. */
#include <sleef.h>

#include "real.h"

#if BITS == 32
typedef __m256_u Vector;
#define SLEEF(name, ulp) Sleef_##name##f8_u##ulp##avx2
#else
typedef __m256d_u Vector;
#define SLEEF(name, ulp) Sleef_##name##d4_u##ulp##avx2
#endif

#define LOOP(name, statement)                                                               \
    void loop_##name(int n, const Vector *a, const Vector *b, Vector *out, Vector *spare) { \
        for (int i = 0; i < n / (int)(sizeof(Vector) / sizeof(real)); i++) statement;       \
    }
#define UNARY(name, ulp) LOOP(name, out[i] = SLEEF(name, ulp)(a[i]))
#define BINARY(name, ulp) LOOP(name, out[i] = SLEEF(name, ulp)(a[i], b[i]))

UNARY(exp, 10) UNARY(exp2, 35) UNARY(exp10, 35) UNARY(expm1, 10)
UNARY(log, 35) UNARY(log2, 35) UNARY(log10, 10) UNARY(log1p, 10)
UNARY(sin, 35) UNARY(cos, 35) UNARY(tan, 35) UNARY(asin, 35) UNARY(acos, 35) UNARY(atan, 35)
UNARY(sinh, 35) UNARY(cosh, 35) UNARY(tanh, 35) UNARY(erf, 10) UNARY(erfc, 15) UNARY(cbrt, 35)
BINARY(pow, 10) BINARY(atan2, 35) BINARY(hypot, 35)
LOOP(sincos_sin, {
    __auto_type pair = SLEEF(sincos, 35)(a[i]);
    out[i] = pair.x;
    spare[i] = pair.x - pair.y;
})
