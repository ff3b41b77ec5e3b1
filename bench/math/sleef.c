/* The same loops over SLEEF's widest functions: with -DFAITHFUL=1 those within 1 ULP, and otherwise
   the quickest that it has. */
#include <sleef.h>

#include "real.h"

#if defined(__AVX512F__) && BITS == 32
typedef __m512_u Vector;
#define NAMED(name, ulp) Sleef_##name##f16_u##ulp##avx512f
#elif defined(__AVX512F__)
typedef __m512d_u Vector;
#define NAMED(name, ulp) Sleef_##name##d8_u##ulp##avx512f
#elif BITS == 32
typedef __m256_u Vector;
#define NAMED(name, ulp) Sleef_##name##f8_u##ulp##avx2
#else
typedef __m256d_u Vector;
#define NAMED(name, ulp) Sleef_##name##d4_u##ulp##avx2
#endif

#define SLEEF(name, ulp) NAMED(name, ulp)
#if FAITHFUL
#define EITHER 10
#else
#define EITHER 35
#endif

#define LOOP(name, statement)                                                               \
    void loop_##name(int n, const Vector *a, const Vector *b, Vector *out, Vector *spare) { \
        for (int i = 0; i < n / (int)(sizeof(Vector) / sizeof(real)); i++) statement;       \
    }
#define UNARY(name, ulp) LOOP(name, out[i] = SLEEF(name, ulp)(a[i]))
#define BINARY(name, ulp) LOOP(name, out[i] = SLEEF(name, ulp)(a[i], b[i]))

UNARY(exp, 10) UNARY(exp2, EITHER) UNARY(exp10, EITHER) UNARY(expm1, 10)
UNARY(log, EITHER) UNARY(log2, EITHER) UNARY(log10, 10) UNARY(log1p, 10)
UNARY(sin, EITHER) UNARY(cos, EITHER) UNARY(tan, EITHER) UNARY(sinpi, 05) UNARY(cospi, 05)
UNARY(asin, EITHER) UNARY(acos, EITHER) UNARY(atan, EITHER)
UNARY(sinh, EITHER) UNARY(cosh, EITHER) UNARY(tanh, EITHER)
UNARY(asinh, 10) UNARY(acosh, 10) UNARY(atanh, 10)
UNARY(erf, 10) UNARY(erfc, 15) UNARY(lgamma, 10) UNARY(tgamma, 10) UNARY(cbrt, EITHER)
BINARY(pow, 10) BINARY(atan2, EITHER)
#if FAITHFUL
BINARY(hypot, 05)
#else
BINARY(hypot, 35)
#endif
LOOP(sincos_sin, {
    __auto_type pair = SLEEF(sincos, EITHER)(a[i]);
    out[i] = pair.x;
    spare[i] = pair.x - pair.y;
})
