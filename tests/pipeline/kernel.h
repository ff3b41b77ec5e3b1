// What the random kernels and the program that judges them have in common.
#include <math.h>
#include <stdint.h>

enum { LONGEST = 300, BINS = 16, RESULTS = 32, SENTINEL = 12345 };

// `a` and `b` may overlap. `c` ends at `c[n]`, the sentinel, and memory ends there too.
// `whole` has small whole numbers, infinities and NaN, so the order of a sum does not matter.
// Only what goes to `near` and `*rough` may depend on a math call.
#define PARAMETERS(T, RESTRICT)                                                                   \
  T *RESTRICT a, T *RESTRICT b, const T *c, const T *whole, const int *index, T *RESTRICT bins,   \
      T *RESTRICT results, T *RESTRICT near, T *rough, long n, T s

struct Kernel {
  void (*single)(PARAMETERS(float, ));
  void (*wide)(PARAMETERS(double, ));
  int may_overlap;
};
