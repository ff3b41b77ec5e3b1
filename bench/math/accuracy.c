/* accuracy CASE COUNT BUILD.so...

   Prints each build's largest error in ULP, and its arguments, on COUNT seeded inputs against MPFR.
   Built with -DEXHAUSTIVE=LOW,HIGH, it goes on to every float with such an exponent. There SLEEF's
   double function picks the results that MPFR judges.

   A broken promise is an infinite error, printed with its name: a wrong special value, exact case
   or landmark, a result out of range, an exception for valid input, or two results for one
   argument. A build with "flush" in its name runs with subnormals flushed, as some programs do, and
   is excused from those. One with "loose" is excused from exact cases and landmarks. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fenv.h>
#include <pmmintrin.h>
#include <stdio.h>

#include "inputs.h"

enum { BATCH = 2048, MOST_BUILDS = 12, TRAPS = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW };

typedef struct {
    const char *name;
    int (*evaluate)(mpfr_t exact, mpfr_t x, mpfr_t y);
    double low, high;
} Case;

#define CASE(name, expression, formula, low, high) \
    static int exact_##name(mpfr_t exact, mpfr_t x, mpfr_t y) { return formula; }
#include "cases.h"
#undef CASE
#define CASE(name, expression, formula, low, high) {#name, exact_##name, low, high},
static const Case cases[] = {
#include "cases.h"
};

typedef struct {
    Loop *loop;
    int is_loose, flushes;
    double worst;
    const char *fault;
    real x, y;
} Build;

/* Wide enough for an exact value to 1/1000 ULP. */
#if BITS == 32
typedef double wide;
#else
typedef long double wide;
#endif

static const Case *chosen;
static Build builds[MOST_BUILDS];
static int build_count, is_binary;
static real largest = INFINITY;
static real xs[BATCH], ys[BATCH], results[BATCH], spare[BATCH];
static wide exacts[BATCH];
/* Whether the result must be correctly rounded. */
static char is_pinned[BATCH];

static void fail(const char *what, const char *detail) {
    fprintf(stderr, "%s: %s\n", what, detail);
    exit(2);
}

static void *load(const char *path, const char *prefix, const char *name) {
    char symbol[64];
    snprintf(symbol, sizeof symbol, "%s%s", prefix, name);
    void *library = dlopen(path, RTLD_NOW), *address = library ? dlsym(library, symbol) : NULL;
    if (!address) fail(path, dlerror());
    return address;
}

static int is_one_of(const char *names) {
    char word[32];
    snprintf(word, sizeof word, " %s ", chosen->name);
    return !!strstr(names, word);
}

static int is_landmark(real x, real y) {
    if (is_one_of(" atan2 ")) return x == 0 || y == 0 || isinf(x) || isinf(y) || fabs(x) == fabs(y);
    if (is_one_of(" asin acos atan ")) return x == 0 || fabs(x) == 1 || isinf(x);
    return x == (real)M_E && is_one_of(" log ");
}

static long double exactly(real x, real y, char *must_round) {
    MPFR_DECL_INIT(exact, 63);
    MPFR_DECL_INIT(first, 53);
    MPFR_DECL_INIT(second, 53);
    mpfr_set_d(first, x, MPFR_RNDN);
    mpfr_set_d(second, y, MPFR_RNDN);
    int is_inexact = chosen->evaluate(exact, first, second);
    long double value = mpfr_get_ld(exact, MPFR_RNDN);
    *must_round = (!is_inexact && (real)value == value) || is_landmark(x, y);
    return value;
}

/* Whether C's Annex F gives the result for these arguments. */
static int is_prescribed(real x, real y) {
    int is_pow = !strncmp(chosen->name, "pow", 3) && !is_one_of(" pow_base pow_ternary ");
    if (x == 0) return strcmp(chosen->name, "erfc");
    return isinf(x) || (is_pow && x == 1) || (is_binary && (y == 0 || isinf(y)));
}

static int same_bits(real first, real second) { return !memcmp(&first, &second, sizeof first); }

static void blame(Build *build, int index, double error, const char *fault) {
    if (error <= build->worst) return;
    build->worst = error, build->fault = fault, build->x = xs[index], build->y = ys[index];
}

static void judge(Build *build, int index) {
    real x = xs[index], y = ys[index], result = results[index];
    long double exact = exacts[index], beyond = ldexpl(1, MAX_EXPONENT + 1);
    int is_tiny = fpclassify(x) == FP_SUBNORMAL || (is_binary && fpclassify(y) == FP_SUBNORMAL);
    if (build->flushes && (is_tiny || (result == 0 && fabsl(exact) < ldexp(1.01, MIN_EXPONENT)))) return;
    if (same_bits(result, FROM_LIBRARY)) return;
    if ((x < 0 || x >= 0x1p1000) && is_one_of(" lgamma ") && result == MATH(lgamma)(x)) return;
    /* glibc's is wrong in the sign of this zero, and with subnormals flushed. */
    if ((result == 0 || build->flushes) && fabs(y) < ldexp(1, MIN_EXPONENT + PRECISION))
        if (is_one_of(" remainder ")) return;

    const char *fault = NULL;
    int is_special = fabsl(exact) > 1.001 * beyond || (is_prescribed(x, y) && (real)exact == exact);
    if (isnan(exact) || isnan(result)) fault = isnan(exact) && isnan(result) ? "" : "NaN";
    else if (!signbit(exact) != !signbit(result)) fault = "sign";
    else if (fabs(result) > largest) fault = "range";
    else if (is_special) fault = result == (real)exact ? "" : "special value";
    else if (is_pinned[index] && !build->is_loose && result != (real)exact) fault = "exact case";
    if (fault) return blame(build, index, *fault ? INFINITY : 0, fault);

    long double size = fminl(fabsl(exact), beyond), got = fminl(fabs(result), beyond);
    int exponent = fmin(fmax(logbl(size), MIN_EXPONENT), MAX_EXPONENT);
    blame(build, index, ldexpl(fabsl(got - size), PRECISION - 1 - exponent), "error");
}

/* Whether the library would raise none of the exceptions that programs trap. */
static int is_valid(int index) {
    real x = xs[index], y = is_binary ? ys[index] : 1;
    if (issignaling(x) || issignaling(y)) return 0;
    if (isnan(x) || isnan(y)) return 1;
    if (isinf(exacts[index])) return (isinf(x) || isinf(y)) && x != 0;
    return isfinite((real)(exacts[index] * 1.00001L));
}

static void check_exceptions(Build *build) {
    static real valid_xs[BATCH], valid_ys[BATCH], unused[BATCH];
    for (int i = 0; i < BATCH; i++) {
        valid_xs[i] = is_valid(i) ? xs[i] : (chosen->low + chosen->high) / 2 + 0.25;
        valid_ys[i] = is_valid(i) ? ys[i] : 1;
    }
    for (int size = 128, first = 0; first < BATCH; first += size) {
        feclearexcept(TRAPS);
        build->loop(size, valid_xs + first, valid_ys + first, unused, spare);
        if (!fetestexcept(TRAPS)) continue;
        for (int i = first; i < first + size; i++) {
            real same_xs[128], same_ys[128];
            for (int k = 0; k < size; k++) same_xs[k] = valid_xs[i], same_ys[k] = valid_ys[i];
            feclearexcept(TRAPS);
            build->loop(size - 1, same_xs, same_ys, unused, spare);
            if (fetestexcept(TRAPS)) return blame(build, i, INFINITY, "exception");
        }
        return blame(build, first, INFINITY, "exception beside");
    }
}

/* Ordinary arguments side by side, and one at a time, take other code than they do among rare ones. */
static void check_one_value(Build *build) {
    enum { COPIES = 65 };
    for (int i = 0; i < BATCH; i += 61) {
        real same_xs[COPIES], same_ys[COPIES], again[COPIES];
        for (int k = 0; k < COPIES; k++) same_xs[k] = xs[i], same_ys[k] = ys[i];
        build->loop(COPIES, same_xs, same_ys, again, spare);
        for (int k = 0; k < COPIES; k++)
            if (!same_bits(again[k], results[i]) && !(isnan(again[k]) && isnan(results[i])))
                blame(build, i, INFINITY, "two values");
    }
}

static void sample(long count) {
    int has_angles = chosen->low == -50;
    for (long first = 0; first < count; first += BATCH) {
        for (int i = 0; i < BATCH; i++) {
            choose(first + i, chosen->low, chosen->high, has_angles, &xs[i], &ys[i]);
            exacts[i] = exactly(xs[i], ys[i], &is_pinned[i]);
        }
        for (Build *build = builds; build < builds + build_count; build++) {
            /* Unequal parts reach both the vector loop and the scalar remainder. */
            int head = BATCH - 61;
            unsigned mode = _mm_getcsr();
            if (build->flushes) _mm_setcsr(mode | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
            build->loop(head, xs, ys, results, spare);
            build->loop(BATCH - head, xs + head, ys + head, results + head, spare);
            _mm_setcsr(mode);
            for (int i = 0; i < BATCH; i++) judge(build, i);
            if (!build->flushes && first < 128 * BATCH) check_one_value(build), check_exceptions(build);
        }
    }
}

#ifdef EXHAUSTIVE
#include "exhaustive.h"
#endif

int main(int argc, char **argv) {
    if (argc < 4 || argc - 3 > MOST_BUILDS) fail("usage", "accuracy CASE COUNT BUILD.so...");
    for (int i = 0; i < LENGTH(cases); i++)
        if (!strcmp(cases[i].name, argv[1])) chosen = &cases[i];
    if (!chosen) fail("no such case", argv[1]);
    if (is_one_of(" sin cos sincos_sin sincos_cos sinpi cospi tanh erf ")) largest = 1;
    if (is_one_of(" asin atan ")) largest = M_PI_2;
    if (is_one_of(" acos atan2 ")) largest = M_PI;
    if (is_one_of(" erfc ")) largest = 2;
    is_binary = is_one_of(" pow atan2 hypot fmod remainder ");
    for (; build_count < argc - 3; build_count++) {
        const char *path = argv[3 + build_count];
        Loop *loop = load(path, "loop_", chosen->name);
        builds[build_count] =
            (Build){loop, !!strstr(basename(path), "loose"), !!strstr(basename(path), "flush"), 0, "none"};
    }
    sample(atol(argv[2]));
#ifdef EXHAUSTIVE
    every_float(EXHAUSTIVE);
#endif
    for (Build *build = builds; build < builds + build_count; build++)
        printf("%.3f %s at %a %a\n", build->worst, build->fault, build->x, build->y);
}
