/* Part of accuracy.c: all 2^32 floats, at a few nanoseconds each. Needs AVX2. */
#include <immintrin.h>

typedef __m256d Reference(__m256d);

static Reference *find_reference(void) {
    const char *pair = "sincos_", *name = chosen->name;
    if (!strncmp(name, pair, strlen(pair))) name += strlen(pair);
    /* SLEEF's quicker functions are within 3.5 ULP of a double: ample here. */
    char symbol[32];
    const char *ulp = !strcmp(name, "erfc") ? "15" : strstr(" exp expm1 log10 log1p erf ", name) ? "10" : "35";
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

static void check_reference(int index) {
    double exact = exactly(xs[index], 0), reference = exacts[index];
    int agrees = (float)exact == (float)reference || (isnan(exact) && isnan(reference));
    if (isnormal((float)exact)) agrees = fabs(reference - exact) <= 0x1p-34 * fabs(exact);
    if (!agrees) fail(chosen->name, "the reference differs from MPFR");
}

/* Whether a result certainly is no worse than the worst so far. It has no branch, and vectorizes. */
static inline int is_harmless(float result, double exact, double allowed, float largest, int is_fast) {
    union { double value; uint64_t bits; } binade = {exact};
    binade.bits &= 0x7ffULL << 52;
    double ulp = (binade.value > FLT_MIN ? binade.value : FLT_MIN) * FLT_EPSILON;
    int is_finite = fabsf((float)exact) < INFINITY;
    int same_sign = copysign(1, exact) == copysign(1, result);
    int close = is_finite & (fabs(result - exact) <= allowed * ulp) & !(fabsf(result) > largest);
    int both_nan = (exact != exact) & (result != result);
    return ((close | (result == (float)exact)) & same_sign) | both_nan | (is_fast & !is_finite);
}

static void every_float(void) {
    Reference *reference = find_reference();
    float largest = is_within_one ? 1 : INFINITY;
    for (uint64_t first = 0; first >> 32 == 0; first += BATCH) {
        for (int i = 0; i < BATCH; i++) xs[i] = from_bits(first + i);
        fill_exacts(reference);
        if (first / BATCH % 32 == 0) check_reference(lrand48() % BATCH);
        for (Build *build = builds; build < builds + build_count; build++) {
            build->loop(BATCH, xs, ys, results, spare);
            int harmless = 1, is_fast = build->is_fast;
            double allowed = build->worst;
            for (int i = 0; i < BATCH; i++)
                harmless &= is_harmless(results[i], exacts[i], allowed, largest, is_fast);
            for (int i = 0; i < BATCH && !harmless; i++) judge(build, i);
        }
    }
}
