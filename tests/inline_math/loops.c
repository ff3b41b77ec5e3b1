/* Loops of several shapes over angles that may be huge, each against the same loop over the C
   library's long double functions. Prints the shapes that disagree. */
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { N = 203, ROWS = 7 };

#define SHAPES(prefix, sin, cos, tan)                                                        \
    static __attribute__((noinline)) double prefix##sum(const float *restrict a, float *restrict out) { \
        double sum = 0;                                                                      \
        for (int i = 0; i < N; i++) sum += sin(a[i]);                                        \
        return sum;                                                                          \
    }                                                                                        \
    static __attribute__((noinline)) double prefix##in_place(const float *restrict a, float *restrict out) { \
        memcpy(out, a, N * sizeof *a);                                                       \
        for (int i = 0; i < N; i++) out[i] = cos(out[i]);                                    \
        return 0;                                                                            \
    }                                                                                        \
    static __attribute__((noinline)) double prefix##accumulate(const float *restrict a, float *restrict out) { \
        for (int i = 0; i < N; i++) out[i] += sin(a[i]) * cos(a[i]);                         \
        return 0;                                                                            \
    }                                                                                        \
    static __attribute__((noinline)) double prefix##nest(const float *restrict a, float *restrict out) { \
        for (int row = 0; row < ROWS; row++)                                                 \
            for (int i = row * (N / ROWS); i < (row + 1) * (N / ROWS); i++) out[i] = sin(a[i]) + row; \
        return 0;                                                                            \
    }                                                                                        \
    static __attribute__((noinline)) double prefix##harmonics(const float *restrict a, float *restrict out) { \
        for (int i = 0; i < N; i++) {                                                        \
            float sum = 0;                                                                   \
            for (int k = 0; k < 3; k++) sum += cos(a[i] * (float)(1 << k));                  \
            out[i] = sum;                                                                    \
        }                                                                                    \
        return 0;                                                                            \
    }                                                                                        \
    static __attribute__((noinline)) double prefix##sequence(const float *restrict a, float *restrict out) { \
        float last = 0;                                                                      \
        const float *end = a + N;                                                            \
        for (const float *next = a; next != end; next++) last = fmaxf(last, sin(*next));     \
        for (int i = 0; i < N; i++) out[i] = sin(last) + cos((double)a[i]) + sin(a[i]);      \
        return last;                                                                         \
    }                                                                                        \
    static __attribute__((noinline)) double prefix##filter(const float *restrict a, float *restrict out) { \
        int count = 0;                                                                       \
        for (int i = 0; i < N; i++)                                                          \
            if (tan(a[i]) > 0) out[count++] = i;                                             \
        return count;                                                                        \
    }

#define OF_TYPE(name, x) _Generic((x), float: name##f, double: name)(x)
#define SIN(x) OF_TYPE(sin, x)
#define COS(x) OF_TYPE(cos, x)
#define TAN(x) OF_TYPE(tan, x)
SHAPES(inline_, SIN, COS, TAN)
SHAPES(library_, sinl, cosl, tanl)

typedef double Shape(const float *, float *);

static int disagrees(const char *name, Shape *expanded, Shape *reference, const float *angles) {
    float got[N] = {0}, wanted[N] = {0};
    int is_wrong = !(fabs(expanded(angles, got) - reference(angles, wanted)) < 1e-4);
    for (int i = 0; i < N; i++) is_wrong |= !(fabs(got[i] - wanted[i]) < 2e-6);
    if (is_wrong) printf("%s is wrong\n", name);
    return is_wrong;
}

int main(void) {
    int failures = 0;
    /* No huge angle, then one in the vector body, then one in the remainder. */
    const int places[] = {-1, 37, N - 1};
    for (int run = 0; run < 3; run++) {
        float angles[N];
        for (int i = 0; i < N; i++) angles[i] = i == places[run] ? -1.2345e30f : 0.37f * i - 30;
#define TRY(shape) failures += disagrees(#shape, inline_##shape, library_##shape, angles);
        TRY(sum) TRY(in_place) TRY(accumulate) TRY(nest) TRY(harmonics) TRY(sequence) TRY(filter)
    }
    return failures;
}
