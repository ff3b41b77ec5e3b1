/* The same numbers give the same bits at every address, and no loop touches what is beside them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST = 700, PLACES = 16 };
#define LOOP __attribute__((noinline)) static T

LOOP dot(T *a, T *b, int n) {
    T sum = 1;
    for (int i = 0; i < n; i++) sum += a[i] * b[i];
    return sum;
}

LOOP moments(T *a, T *b, int n) {
    T first = 0, second = 0;
    for (int i = 0; i < n; i++) first += a[i], second += a[i] * a[i] * b[n - 1 - i];
    return first / second;
}

LOOP residual(T *a, T *b, int n) {
    T sum = 0;
    for (int i = 0; i < n; i++) {
        a[i] -= b[i] * (T)0.3;
        if (a[i] > 0) sum += a[i];
    }
    return sum;
}

LOOP peak(T *a, T *b, int n) {
    T most = -1, sum = 0;
    int best = 0;
    for (int i = 0; i < n; i++) {
        sum += b[i];
        if (a[i] >= most) most = a[i], best = i;
    }
    return sum + best;
}

LOOP add(T *a, T *b, int n) {
    for (int i = 0; i < n; i++) a[i] += b[i] * i;
    return 0;
}

/* With the neighbours on both sides. */
typedef struct {
    T result, a[MOST + 2];
} Outcome;

static Outcome run(T (*loop)(T *, T *, int), int n, int place) {
    static _Alignas(64) T a[MOST + 2 + PLACES], b[MOST + 2 * PLACES];
    T *own = a + place, *other = b + place * 5 % (2 * PLACES);
    srand48(n);
    for (int i = 0; i < n + 2; i++) own[i] = drand48() - 0.4, other[i] = 1 / (drand48() + 1e-4);
    Outcome outcome = {loop(own + 1, other, n)};
    memcpy(outcome.a, own, (n + 2) * sizeof(T));
    return outcome;
}

int main(void) {
    T (*loops[])(T *, T *, int) = {dot, moments, residual, peak, add};
    for (int index = 0; index < 5; index++)
        for (int n = 100; n <= MOST; n += 7) {
            Outcome expected = run(loops[index], n, PLACES - 1);
            for (int place = 0; place < PLACES - 1; place++) {
                Outcome found = run(loops[index], n, place);
                if (memcmp(&expected, &found, sizeof found) == 0) continue;
                fprintf(stderr, "loop %d, %d elements, at %d\n", index, n, place);
                return 1;
            }
        }
}
