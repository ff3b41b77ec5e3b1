/* The exact functions in loops must give the library's bits. */
#define _GNU_SOURCE
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 4099 };

/* The second loop calls the library, through a pointer that the compiler cannot follow. */
#define CHECK(real, function, use)                                                    \
    do {                                                                              \
        static real xs[N], ys[N], ours[N], theirs[N];                                 \
        for (int i = 0; i < N; i++) xs[i] = number(sizeof(real)), ys[i] = number(sizeof(real)); \
        for (int i = 0; i < N; i++) ours[i] = use(function);                          \
        __typeof__(function) *volatile library = function;                            \
        for (int i = 0; i < N; i++) theirs[i] = use(library);                         \
        for (int i = 0; i < N; i++)                                                   \
            if (memcmp(&ours[i], &theirs[i], sizeof(real)) && !(isnan(ours[i]) && isnan(theirs[i]))) \
                return printf(#function "(%a, %a) is %a, not %a\n", xs[i], ys[i], ours[i], theirs[i]), 1; \
    } while (0)
#define BOTH(function, use)                                                  \
    __attribute__((noinline)) static int check_##function##_##use(void) {    \
        CHECK(double, function, use);                                        \
        CHECK(float, function##f, use);                                      \
        return 0;                                                            \
    }

#define UNARY(f) f(xs[i])
#define BINARY(f) f(xs[i], ys[i])
#define SMALL(f) f(fabs(xs[i]) < 1e9 ? xs[i] : 2.5f)
#define SCALED(f) f(xs[i], (i * 37 % 5000 - 2500) >> (i % 7))
#define FRACTION(f) ({ int exponent; f(xs[i], &exponent); })
#define EXPONENT(f) ({ int exponent; f(xs[i], &exponent); isfinite(xs[i]) ? exponent : 0; })

static double number(int size) {
    int range = size == 4 ? 150 : 1075;
    double specials[] = {0, __builtin_huge_val(), __builtin_nan(""), 0.5, 0x1.fffffep-2, 0x1.fffffffffffffp-2};
    double sign = lrand48() % 2 ? 1 : -1;
    switch (lrand48() % 16) {
    case 0: return sign * specials[lrand48() % 6];
    case 1: return sign * ldexp(drand48(), lrand48() % (2 * range) - range);
    case 2: return sign * ldexp(drand48(), lrand48() % 60);
    case 3: return sign * (lrand48() % 64) / 2;
    default: return sign * 100 * drand48();
    }
}

#define ALL(X)                                                                              \
    X(floor, UNARY) X(ceil, UNARY) X(trunc, UNARY) X(round, UNARY) X(rint, UNARY)           \
    X(nearbyint, UNARY) X(lround, SMALL) X(llrint, SMALL) X(fmod, BINARY) X(ldexp, SCALED)  \
    X(frexp, FRACTION) X(frexp, EXPONENT)
ALL(BOTH)

int main(void) {
#define RUN(function, use) || check_##function##_##use()
    return 0 ALL(RUN);
}
