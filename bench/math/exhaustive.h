/* Part of accuracy.c: all 2^32 floats, at a few nanoseconds each. Needs AVX2. */
#include <immintrin.h>

typedef __m256d Reference(__m256d);

static Reference *find_reference(void) {
    const char *pair = "sincos_", *name = chosen->name;
    if (!strncmp(name, pair, strlen(pair))) name += strlen(pair);
    /* SLEEF's quicker functions are within 3.5 ULP of a double: ample here. */
    const char *ulp = "35";
    if (is_one_of(" exp expm1 log10 log1p erf asinh acosh atanh lgamma tgamma ")) ulp = "10";
    if (is_one_of(" sinpi cospi ")) ulp = "05";
    if (is_one_of(" erfc ")) ulp = "15";
    char symbol[32];
    snprintf(symbol, sizeof symbol, "%sd4_u%savx2", name, ulp);
    return load("libsleef.so.3", "Sleef_", symbol);
}

/* Over most batches the function is constant, or straight to 40 bits, and four values suffice. */
static void fill_exacts(Reference *reference) {
    __m256d probes = reference((__m256d){xs[0], xs[BATCH / 4], xs[BATCH / 2], xs[BATCH - 1]});
    double first = probes[0], slope = (probes[3] - first) / (BATCH - 1);
    double bend = fabs(first + slope * (BATCH / 4) - probes[1]) + fabs(first + slope * (BATCH / 2) - probes[2]);
    if ((isnan(first) && isnan(probes[3])) || (first == probes[1] && first == probes[3]))
        for (int i = 0; i < BATCH; i++) exacts[i] = first;
    else if (bend < 0x1p-40 * fmin(fabs(first), fabs(probes[3])))
        for (int i = 0; i < BATCH; i++) exacts[i] = first + slope * i;
    else
        for (int i = 0; i < BATCH; i += 4)
            _mm256_storeu_pd(exacts + i, reference(_mm256_cvtps_pd(_mm_loadu_ps(xs + i))));
}

/* MPFR has the last word, which SLEEF's narrower domains and exact cases need. */
static void judge_exactly(Build *build, int index) {
    exacts[index] = exactly(xs[index], 0, &is_pinned[index]);
    judge(build, index);
}

/* Whether a result certainly is no worse than the worst so far. It has no branch, and vectorizes. */
static inline int is_harmless(float result, double exact, double allowed, float most) {
    union { double value; uint64_t bits; } binade = {exact};
    binade.bits &= 0x7ffULL << 52;
    double ulp = (binade.value > FLT_MIN ? binade.value : FLT_MIN) * FLT_EPSILON;
    int is_finite = fabsf((float)exact) < INFINITY;
    int same_sign = copysign(1, exact) == copysign(1, result);
    int close = is_finite & (fabs(result - exact) <= allowed * ulp) & !(fabsf(result) > most);
    int both_nan = (exact != exact) & (result != result);
    return ((close | (result == (float)exact)) & same_sign) | both_nan;
}

/* All floats of each sign whose exponents are from `low` up to, and without, `high`. */
static void every_float(int low, int high) {
    Reference *reference = find_reference();
    for (uint64_t first = 0; first >> 32 == 0; first += BATCH) {
        int exponent = (first >> 23 & 0xff) - MAX_EXPONENT;
        if (exponent < low || exponent >= high) continue;
        /* Those go to the C library. */
        if (first >> 31 && is_one_of(" lgamma ")) continue;
        for (int i = 0; i < BATCH; i++) xs[i] = from_bits(first + i);
        fill_exacts(reference);
        for (Build *build = builds; build < builds + build_count; build++) {
            build->loop(BATCH, xs, ys, results, spare);
            int harmless = 1;
            double allowed = build->worst;
            float most = largest;
            for (int i = 0; i < BATCH; i++) harmless &= is_harmless(results[i], exacts[i], allowed, most);
            for (int i = 0; i < BATCH && !harmless; i++)
                if (!is_harmless(results[i], exacts[i], build->worst, most)) judge_exactly(build, i);
        }
    }
}
