/* accuracy CASE COUNT BUILD.so...

   Prints each build's largest error in ULP, and its arguments, on COUNT seeded inputs against MPFR.
   COUNT "all" means every float, against SLEEF's double function, itself checked against MPFR.
   A wrong special value is an infinite error. A build whose name has "fast" in it is excused from
   NaN, infinities and the sign of zero. One with "flush" runs with subnormals flushed, as programs
   linked with -ffast-math do, and is excused from those. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pmmintrin.h>
#include <stdio.h>

#include "inputs.h"

enum { BATCH = 2048, MOST_BUILDS = 8 };

typedef struct {
    const char *name;
    void (*evaluate)(mpfr_t exact, mpfr_t x, mpfr_t y);
    double low, high;
} Case;

#define CASE(name, expression, formula, low, high) \
    static void exact_##name(mpfr_t exact, mpfr_t x, mpfr_t y) { formula; }
#include "cases.h"
#undef CASE
#define CASE(name, expression, formula, low, high) {#name, exact_##name, low, high},
static const Case cases[] = {
#include "cases.h"
};

typedef struct {
    Loop *loop;
    int is_fast, flushes;
    double worst;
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
static int build_count, is_within_one, is_binary;
static real xs[BATCH], ys[BATCH], results[BATCH], spare[BATCH];
static wide exacts[BATCH];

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

static long double exactly(real x, real y) {
    MPFR_DECL_INIT(rounded, 63);
    MPFR_DECL_INIT(holds_product, 106);
    mpfr_ptr exact = strcmp(chosen->name, "exp_scaled") ? rounded : holds_product;
    MPFR_DECL_INIT(first, 53);
    MPFR_DECL_INIT(second, 53);
    mpfr_set_d(first, x, MPFR_RNDN);
    mpfr_set_d(second, y, MPFR_RNDN);
    chosen->evaluate(exact, first, second);
    return mpfr_get_ld(exact, MPFR_RNDN);
}

/* Whether C's Annex F gives the result for these arguments. */
static int is_prescribed(real x, real y) {
    int is_pow = !strncmp(chosen->name, "pow", 3) && strcmp(chosen->name, "pow_base");
    if (x == 0) return strcmp(chosen->name, "erfc");
    return isinf(x) || (is_pow && x == 1) || (is_binary && (y == 0 || isinf(y)));
}

static double error_of(const Build *build, real x, real y, real result, long double exact) {
    long double beyond = ldexpl(1, MAX_EXPONENT + 1);
    int is_finite = isfinite(x) && (!is_binary || isfinite(y)) && isfinite((real)exact);
    if (build->is_fast && !is_finite) return 0;
    int is_tiny = fpclassify(x) == FP_SUBNORMAL || (is_binary && fpclassify(y) == FP_SUBNORMAL);
    if (build->flushes && (is_tiny || (result == 0 && fabsl(exact) < ldexp(1.01, MIN_EXPONENT)))) return 0;
    /* Targets differ in how the clamps of these cases treat a signalling NaN. */
    if (isnan(x) && strstr(chosen->name, "within")) return 0;
    if (isnan(exact) || isnan(result)) return isnan(exact) && isnan(result) ? 0 : INFINITY;
    if (!signbit(exact) != !signbit(result) && !(build->is_fast && result == 0)) return INFINITY;
    if (is_within_one && fabs(result) > 1) return INFINITY;
    if (fabsl(exact) > 1.001 * beyond || (is_prescribed(x, y) && (real)exact == exact))
        return result == (real)exact ? 0 : INFINITY;
    long double size = fminl(fabsl(exact), beyond), got = fminl(fabs(result), beyond);
    int exponent = fmin(fmax(logbl(size), MIN_EXPONENT), MAX_EXPONENT);
    return ldexpl(fabsl(got - size), PRECISION - 1 - exponent);
}

static void judge(Build *build, int index) {
    double error = error_of(build, xs[index], ys[index], results[index], exacts[index]);
    if (error > build->worst) build->worst = error, build->x = xs[index], build->y = ys[index];
}

static void sample(long count) {
    int has_angles = chosen->low == -50;
    for (long first = 0; first < count; first += BATCH) {
        for (int i = 0; i < BATCH; i++) {
            choose(first + i, chosen->low, chosen->high, has_angles, &xs[i], &ys[i]);
            exacts[i] = exactly(xs[i], ys[i]);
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
    char word[32];
    snprintf(word, sizeof word, " %s ", chosen->name);
    is_within_one = !!strstr(" sin cos sincos_sin sincos_cos sin_within tanh erf ", word);
    is_binary = !!strstr(" pow atan2 hypot ", word);
    for (; build_count < argc - 3; build_count++) {
        const char *path = argv[3 + build_count];
        Loop *loop = load(path, "loop_", chosen->name);
        builds[build_count] = (Build){loop, !!strstr(basename(path), "fast"), !!strstr(basename(path), "flush")};
    }
#ifdef EXHAUSTIVE
    if (!strcmp(argv[2], "all")) every_float();
#endif
    sample(atol(argv[2]));
    for (Build *build = builds; build < builds + build_count; build++)
        printf("%.3f %a %a\n", build->worst, build->x, build->y);
}
