/* The code under test: one loop for each case. */
#include "real.h"

real C23(sinpi)(real), C23(cospi)(real);

#ifdef PEER
/* Not every C library has these. */
#define sinpi(x) __builtin_sin(3.141592653589793 * (x))
#define cospi(x) __builtin_cos(3.141592653589793 * (x))
#define sinpif(x) __builtin_sinf(3.14159265f * (x))
#define cospif(x) __builtin_cosf(3.14159265f * (x))
#endif

/* With -DSERIAL each argument waits for the last result, though no result has these bits. */
#ifdef SERIAL
typedef union { real value; word bits; } Encoding;
#define AFTER(last, x) (Encoding){.bits = (Encoding){x}.bits ^ ((Encoding){last}.bits == (word)-77)}.value
#else
#define AFTER(last, x) (x)
#endif

#define PAIR(x, wanted)                             \
    ({                                              \
        real s = MATH(sin)(x), c = MATH(cos)(x);    \
        spare[i] = s - c;                           \
        wanted;                                     \
    })
#define CASE(name, expression, exact, low, high)                                             \
    void loop_##name(int n, const real *restrict a, const real *restrict b, real *restrict out, \
                     real *restrict spare) {                                                 \
        real last = 0;                                                                       \
        for (int i = 0; i < n; i++) {                                                        \
            real x = AFTER(last, a[i]), y = b[i];                                            \
            out[i] = last = expression;                                                      \
        }                                                                                    \
    }
#include "cases.h"
