/* Loops that meet the run-time checks which random ones seldom do. */
#include <tgmath.h>
#include "loop.h"

static inline T whole(T x) { return x > -8 && x < 8 ? floor(x) : 1; }

/* The first lane and the last both fail the test, and some between pass it. */
static void narrow_window(PARAMETERS) {
    for (int i = 0; i < n; i++) {
        T total = 0;
        for (int d = 0; d < n % 3; d++)
            if ((unsigned)(i + d - 41) < 2) total += whole(a[i + d]);
        out[i] = total;
    }
}

/* `out` may overlap what the inner loop reads, though not where it starts. */
static void rising_sweep(PARAMETERS) {
    for (long i = 0; i < n; i++) {
        T total = 0;
        for (long d = 0; d < n; d++) total += whole(a[d]) * whole(b[i]);
        out[i] = total;
    }
}

static void falling_sweep(PARAMETERS) {
    for (long i = 0; i < n / 2; i++) {
        T total = 0;
        for (long d = n; d-- > 0;) total += whole(a[d]) * whole(b[pick[i] / 2 + d / 2]);
        out[i] = exp2(fmod(total, (T)4));
    }
}

/* Its lanes are out of order with AVX. */
static void numbered_pairs(PARAMETERS) {
    T most = -INFINITY;
    int best = -1;
    for (int i = 0; i < n; i++) {
        T first = a[2 * i], second = a[2 * i + 1];
        out[2 * i] = first * second, out[2 * i + 1] = first - (T)i;
        if (second > most) most = second, best = i;
    }
    results[0] = best;
}

static void triangular_solve(PARAMETERS) {
    for (long i = 0; i < n; i++) {
        T total = 0;
        for (long d = 0; d < i; d++) total += whole(out[d]) * whole(b[d]);
        out[i] = fmod(total + 1, (T)5);
    }
}

const Loop TABLE[] = {
    {narrow_window, 1, 2, 1, 1, 0},
    {rising_sweep, 1, 1, 1, 1, 0},
    {falling_sweep, 1, 1, 1, 1, 0},
    {numbered_pairs, 2, 2, 2, 2, 0},
    {triangular_solve, 1, 1, 1, 1, 0},
};
const int COUNT = sizeof TABLE / sizeof *TABLE;
