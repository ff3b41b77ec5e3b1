/* The code under test: one loop for each case. */
#include "real.h"

#define PAIR(x, wanted)                             \
    ({                                              \
        real s = MATH(sin)(x), c = MATH(cos)(x);    \
        spare[i] = s - c;                           \
        wanted;                                     \
    })
#define REGROUPED(expression) ({ _Pragma("clang fp reassociate(on)") expression; })
#define CASE(name, expression, exact, low, high)                                             \
    void loop_##name(int n, const real *restrict a, const real *restrict b, real *restrict out, \
                     real *restrict spare) {                                                 \
        for (int i = 0; i < n; i++) {                                                        \
            real x = a[i], y = b[i];                                                         \
            out[i] = expression;                                                             \
        }                                                                                    \
    }
#include "cases.h"
