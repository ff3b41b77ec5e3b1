/* What the random loops and their harness share. T is float or double. */
#include <stddef.h>
#include <stdint.h>

enum { SENTINEL = 20, BINS = 8, RESULTS = 12 };

typedef struct {
    T sum, level, scale;
    uint32_t seed;
    long count;
    const T *samples;
} State;

#define PARAMETERS                                                                                \
    const T *a, const T *b, const T *stop, const int *pick, T *out, T *list, T *bins, State *state, \
        long n, T divisor, double *results

/* Per iteration a loop reads `stride` elements of `a`, and in the last only `reach` of them. */
typedef struct {
    void (*run)(PARAMETERS);
    int stride, reach, out_stride, out_reach, has_sentinel;
} Loop;

/* In another file. It logs its argument, and now and then changes or moves an input, or never returns. */
void note(double value);
