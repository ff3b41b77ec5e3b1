/* Seeded arguments, weighted toward those that break math functions. */
#include <math.h>
#include <mpfr.h>
#include <stdlib.h>
#include <string.h>

#include "real.h"

#define LENGTH(array) (int)(sizeof(array) / sizeof *(array))

static double between(double low, double high) { return low + (high - low) * drand48(); }

static word any_bits(void) { return (uint64_t)mrand48() << 32 ^ (uint32_t)mrand48(); }

static real from_bits(word bits) {
    real value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static real either_sign(real value) { return lrand48() & 1 ? value : -value; }

/* A whole number from 1 to 2^bits, of any length. */
static double whole(double bits) { return floor(exp2(between(0, bits))); }

/* `value` moved by a few ULP, or by up to half its digits, or not at all. */
static real beside(real value) {
    return value * (1 + ldexp(between(-1, 1), -lrand48() % (PRECISION + 4) - 2));
}

enum { SPECIALS = 36 };

static real special(int index) {
    real largest = MATH(nextafter)(INFINITY, 0), least = from_bits(1);
    real normal = ldexp(1, MIN_EXPONENT), big = ldexp(1, PRECISION - 1);
    real magnitudes[SPECIALS / 2] = {
        0, 1, INFINITY, NAN, 2, 3, 0.5, 2.5, largest, least, normal, normal - least,
        big - 0.5, big + 1, 2 * big - 1, 2 * big + 2, MATH(nextafter)(1, 0), MATH(nextafter)(1, 2)};
    return index % 2 ? -magnitudes[index / 2] : magnitudes[index / 2];
}

/* The number m 2^exponent that is nearest to a multiple of pi/2, by continued fractions. */
static real hardest_angle(int exponent) {
    MPFR_DECL_INIT(ratio, 1400);
    mpfr_const_pi(ratio, MPFR_RNDN);
    mpfr_ui_div(ratio, 2, ratio, MPFR_RNDN);
    mpfr_mul_2si(ratio, ratio, exponent, MPFR_RNDN);
    for (double previous = 0, m = 1;;) {
        mpfr_frac(ratio, ratio, MPFR_RNDN);
        mpfr_ui_div(ratio, 1, ratio, MPFR_RNDN);
        double next = floor(mpfr_get_d(ratio, MPFR_RNDZ)) * m + previous;
        if (next >= ldexp(1, PRECISION)) return ldexp(m, exponent);
        previous = m, m = next;
    }
}

/* Where a result overflows, turns subnormal or vanishes, as a power of two. */
static double extreme_exponent(void) {
    double ends[] = {MAX_EXPONENT + 1, MIN_EXPONENT, MIN_EXPONENT - PRECISION};
    return lrand48() & 1 ? beside(ends[lrand48() % 3]) : between(ends[2] - 2, ends[0] + 2);
}

static real argument(double low, double high) {
    double rates[] = {1, M_LN2, M_LN2 / M_LN10};
    double seams[] = {1, 0.5, M_SQRT2, M_SQRT1_2, M_SQRT2 - 1, 1 - M_SQRT1_2, M_LN2 / 2, M_LN2 / 4};
    /* Of all floats, for sin, cos, asinh and atanh. */
    double worst[] = {0x1.ed03ecp+18, 0x1.f9e214p+19, 0x1.fd98f4p-7, 0x1.fd0178p-8};
    switch (lrand48() % 13) {
    case 0: return from_bits(any_bits());
    case 1: return either_sign(exp2(between(-PRECISION, 32)));
    case 2: return either_sign(exp2(between(-6, 5)));
    case 3: return either_sign(beside(seams[lrand48() % LENGTH(seams)]));
    case 4: return extreme_exponent() * rates[lrand48() % LENGTH(rates)];
    case 5: return either_sign(floor(exp2(between(0, 34))) * (M_PIl / 4));
    case 6: return either_sign(exp2(extreme_exponent()));
    case 7: return beside(either_sign(whole(8)));
    /* Where an intermediate result is a binade above the final one. */
    case 8: return either_sign(ldexp(between(0.98, 1), -lrand48() % 12));
    case 9: return lrand48() % 4 ? between(low, high) : worst[lrand48() % LENGTH(worst)];
    default: return between(low, high);
    }
}

/* A second argument: unrelated to `x`, of its size, or a power that takes it far. */
static real partner(real x, double low, double high) {
    double far = extreme_exponent() / log2(fabs(x));
    switch (lrand48() % 5) {
    case 0: return x * between(-2, 2);
    case 1: return far;
    case 2: return round(far);
    default: return argument(low, high);
    }
}

/* Arguments for which some function's result is exact, or a landmark. */
static void exact_case(real *x, real *y) {
    double scale = ldexp(1, lrand48() % 2 ? 0 : between(MIN_EXPONENT, MAX_EXPONENT) / 4);
    double m = whole(PRECISION / 2), n = whole(PRECISION / 2 - 1), root = 1 << lrand48() % 4;
    double base = 1 + whole(between(0, PRECISION / 2 / root));
    switch (lrand48() % 8) {
    case 0: *x = either_sign(whole(5)), *y = either_sign(whole(5)); break;
    case 1: *x = pow(base, root), *y = whole(log2(PRECISION / log2(base) + 1)) / root; break;
    case 2: *x = pow(10, lrand48() % 23), *y = whole(2); break;
    case 3: *x = exp2(round(extreme_exponent())), *y = either_sign(whole(4)) / root; break;
    case 4: *x = either_sign(pow(whole(PRECISION / 3.0) * scale, 3)), *y = either_sign(*x); break;
    case 5: *x = (m * m - n * n) * scale, *y = 2 * m * n * scale; break;
    case 6: *x = either_sign(whole(PRECISION) / 2), *y = either_sign(whole(8) / root); break;
    default: *x = M_E, *y = 0;
    }
}

/* The arguments numbered `index`: all pairs of special values, the hardest angles, then random. */
static void choose(long index, double low, double high, int has_angles, real *x, real *y) {
    long exponent = index - SPECIALS * SPECIALS - PRECISION;
    if (index < SPECIALS * SPECIALS) {
        *x = special(index % SPECIALS), *y = special(index / SPECIALS);
        return;
    }
    int is_hard = has_angles && exponent <= MAX_EXPONENT + 1 - PRECISION;
    if (!is_hard && index % 8 == 0) return exact_case(x, y);
    *x = is_hard ? hardest_angle(exponent) : argument(low, high);
    *y = partner(*x, low, high);
}
