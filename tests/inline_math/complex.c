/* Complex functions in loops, against the library in a wider format. Prints each one's largest
   error, and fails on one past its bound, a special value that is not the library's, an inexact
   exact case, or the trap of an exception that the library does not raise. */
#define _GNU_SOURCE
#include <complex.h>
#include <fenv.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if BITS == 32
typedef float real;
typedef float complex number;
#define MATH(name) name##f
enum { PRECISION = FLT_MANT_DIG, RANGE = FLT_MAX_EXP };
#else
typedef double real;
typedef double complex number;
#define MATH(name) name
enum { PRECISION = DBL_MANT_DIG, RANGE = DBL_MAX_EXP };
#endif
typedef long double complex wide;

#ifdef __FMA__
#define QUOTIENT_BOUND 4
#else
#define QUOTIENT_BOUND (BITS == 32 ? 0.51 : 1.5)
#endif

enum { N = 40000, GROUP = 64, TRAPS = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW };
static number xs[N], ys[N], results[N];

static wide quadruple_quotient(number x, number y) {
    __float128 a = creal(x), b = cimag(x), c = creal(y), d = cimag(y), norm = c * c + d * d;
    return __builtin_complex((long double)((a * c + b * d) / norm), (long double)((b * c - a * d) / norm));
}

typedef struct {
    const char *name;
    double bound;
    void (*loop)(int first, int n);
    number (*library)(number x, number y);
    wide (*exact)(number x, number y);
} Case;

#define FUNCTION(name, expression, exactly)                                                    \
    static void loop_##name(int first, int n) {                                                \
        for (int i = first; i < first + n; i++) {                                              \
            number x = xs[i], y = ys[i];                                                       \
            results[i] = expression;                                                           \
        }                                                                                      \
    }                                                                                          \
    __attribute__((noinline)) static number library_##name(number x, number y) { return expression; } \
    static wide exact_##name(number x, number y) { return exactly; }
FUNCTION(quotient, x / y, quadruple_quotient(x, y))
FUNCTION(abs, MATH(cabs)(x), cabsl(x))
FUNCTION(arg, MATH(carg)(x), cargl(x))
FUNCTION(exp, MATH(cexp)(x), cexpl(x))
FUNCTION(turn, MATH(cexp)(__builtin_complex((real)0, MATH(cimag)(x))), cexpl(__builtin_complex(0.L, cimagl(x))))
FUNCTION(log, MATH(clog)(x), clogl(x))
FUNCTION(sqrt, MATH(csqrt)(x), csqrtl(x))

#define CASE(name, bound) {#name, bound, loop_##name, library_##name, exact_##name}
static volatile Case cases[] = {
    CASE(quotient, QUOTIENT_BOUND),
    CASE(abs, 1), CASE(arg, 4), CASE(exp, 4), CASE(turn, 4), CASE(log, 4), CASE(sqrt, 3),
};

static real part(int kind) {
    real specials[] = {0, 1, __builtin_huge_val(), __builtin_nan(""), ldexp(1, 3 - RANGE - PRECISION)};
    double sign = lrand48() % 2 ? 1 : -1;
    switch (kind) {
    case 0: return sign * specials[lrand48() % 5];
    case 1: return sign * ldexp(drand48(), lrand48() % (2 * RANGE) - RANGE);
    case 2: return sign * ldexp(drand48(), lrand48() % 40 - 30);
    case 3: return sign * (lrand48() % 100);
    default: return sign * 4 * drand48();
    }
}

/* Each group is of one kind, so that whole vectors take the ordinary path. */
static void choose(int i) {
    int kind = i / GROUP % 9;
    real parts[4];
    for (int k = 0; k < 4; k++) parts[k] = part(kind == 5 ? lrand48() % 5 : kind == 6 ? 3 : kind);
    number x = __builtin_complex(parts[0], parts[1]), y = __builtin_complex(parts[2], parts[3]);
    if (kind == 3) x *= y;
    if (kind == 6) x *= x;
    if (kind == 7) x = cexpl(parts[0] * I) * (1 + ldexp(parts[1], -lrand48() % PRECISION));
    if (kind == 8) x = y * __builtin_complex(parts[0], (real)ldexp(parts[1], -lrand48() % PRECISION));
    if (kind == 4 && i % 8 == 0) x = y;
    xs[i] = x, ys[i] = y;
}

/* In ULP. Agreeing with the library is never wrong. */
static double error_of(real result, real library, long double exact, int is_exact_case) {
    if (!memcmp(&result, &library, sizeof result) || (isnan(result) && isnan(library))) return 0;
    if (!isfinite(result) || !isfinite(library) || !signbit(result) != !signbit(exact)) return INFINITY;
    if (is_exact_case && exact == roundl(exact) && fabsl(exact) < 1e5) return result == exact ? 0 : INFINITY;
    return ldexpl(fabsl(result - exact), PRECISION - 1 - fmax(logbl(exact), 2 - RANGE));
}

static int check(Case it) {
    double worst = 0;
    int where = 0, differences = 0;
    for (int first = 0; first < N; first += GROUP) {
        number library[GROUP];
        feclearexcept(TRAPS);
        for (int k = 0; k < GROUP; k++) library[k] = it.library(xs[first + k], ys[first + k]);
        int excused = fetestexcept(TRAPS);
        feenableexcept(TRAPS & ~excused);
        it.loop(first, GROUP);
        fedisableexcept(TRAPS);
        for (int i = first; i < first + GROUP; i++) {
            wide exact = it.exact(xs[i], ys[i]);
            int is_whole = i / GROUP % 9 == 3 || i / GROUP % 9 == 6 || (xs[i] == ys[i] && it.loop == loop_quotient);
            double error = fmax(error_of(creal(results[i]), creal(library[i - first]), creall(exact), is_whole),
                                error_of(cimag(results[i]), cimag(library[i - first]), cimagl(exact), is_whole));
            if (error > worst) worst = error, where = i;
            differences += error > 0;
        }
    }
    printf("%-8s %.2f ULP at (%a, %a), (%a, %a); %d results are not the library's\n", it.name, worst,
           creal(xs[where]), cimag(xs[where]), creal(ys[where]), cimag(ys[where]), differences);
    return worst > it.bound;
}

int main(void) {
    int failures = 0;
    for (int i = 0; i < N; i++) choose(i);
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) failures += check(cases[k]);
    return failures;
}
