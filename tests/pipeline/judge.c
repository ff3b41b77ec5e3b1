// judge ULP: runs each kernel as strict code and as binade built it, and compares all memory.
// Prints the first difference and fails, or prints how many values differ within the bound.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "kernel.h"

extern const struct Kernel strict[], optimized[];
extern const int strict_count;

// Offsets into the memory that kernels write. `a` has room for any stride, and for `b` around it.
enum {
  A = 128,
  APART = A + 3 * LONGEST + 128,
  BINS_AT = APART + 3 * LONGEST + 128,
  RESULTS_AT = BINS_AT + BINS,
  NEAR_AT = RESULTS_AT + RESULTS,
  ROUGH_AT = NEAR_AT + 2 * LONGEST,
  SIZE = ROUGH_AT + 1,
};

static const long LENGTHS[] = {0, 1, 2, 3, 7, 8, 16, 31, 33, 64, 65, 100, 129, 256, LONGEST};
static const long OVERLAPS[] = {0, 1, -1, 2, -3, 8, -16, 31, -64, 65};
static const double SPECIAL[] = {0.0, -0.0, INFINITY, -INFINITY, NAN, 1, -1, 1e-40, 1e-310, 1e30, -3e38};
#define COUNT(array) (sizeof(array) / sizeof *(array))

enum Flavour { ORDINARY, RARELY_SPECIAL, OFTEN_SPECIAL, ZEROS, FLAVOURS };

static uint64_t state;
static unsigned below(unsigned limit) {
  state = state * 6364136223846793005u + 1442695040888963407u;
  return (state >> 33) % limit;
}

static double number(enum Flavour flavour, int is_whole) {
  if (flavour == ZEROS) return SPECIAL[below(2)];
  if (flavour != ORDINARY && !below(flavour == OFTEN_SPECIAL ? 4 : 90))
    return SPECIAL[below(is_whole ? 7 : COUNT(SPECIAL))];
  return is_whole ? below(17) - 8.0 : below(1 << 30) / 97612893.0 - 4;
}

// Where memory that can be read meets memory that cannot.
static char *edge(void) {
  long page = sysconf(_SC_PAGESIZE);
  char *start = mmap(0, 3 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED || mprotect(start + 2 * page, page, PROT_NONE)) abort();
  return start + 2 * page;
}

static double bound;
static long inexact;
static char *end_of_input;

#define TRIAL(T, member, next_after)                                                              \
  static int member(int kernel, long n, enum Flavour flavour, long b) {                           \
    static T memory[2][SIZE], whole[3 * LONGEST];                                                 \
    static int index[LONGEST + 1];                                                                \
    T *c = (T *)end_of_input - n - 1, s = number(flavour, 0);                                     \
    for (int i = 0; i < SIZE; i++) memory[0][i] = memory[1][i] = number(flavour, i >= BINS_AT);   \
    for (int i = 0; i < 3 * LONGEST; i++) whole[i] = number(flavour, 1);                          \
    for (int i = 0; i <= n; i++) c[i] = i < n ? number(flavour, 0) : SENTINEL;                    \
    for (int i = 0; i <= n; i++) index[i] = below(BINS);                                          \
    for (int side = 0; side < 2; side++) {                                                        \
      T *m = memory[side];                                                                        \
      (side ? optimized : strict)[kernel].member(m + A, m + b, c, whole, index, m + BINS_AT,      \
                                                 m + RESULTS_AT, m + NEAR_AT, m + ROUGH_AT, n, s); \
    }                                                                                             \
    for (int i = 0; i < SIZE; i++) {                                                              \
      T want = memory[0][i], got = memory[1][i];                                                  \
      if (!memcmp(&want, &got, sizeof(T)) || (isnan(want) && isnan(got))) continue;               \
      double ulps = i < NEAR_AT ? 0 : i < ROUGH_AT ? bound : bound * LONGEST;                     \
      double unit = fabs(want) - next_after(fabs(want), -1);                                      \
      inexact++;                                                                                  \
      if (isfinite(want) && want != got && fabs(want - got) <= ulps * unit) continue;             \
      printf("kernel%d, n = %ld, flavour %d, b = a%+ld: memory[%d] is %a, not %a\n", kernel, n,   \
             flavour, b - A, i, got, want);                                                       \
      return 0;                                                                                   \
    }                                                                                             \
    return 1;                                                                                     \
  }

TRIAL(float, single, nextafterf)
TRIAL(double, wide, nextafter)

int main(int count, char **arguments) {
  if (count != 2) return 2;
  bound = atof(arguments[1]);
  end_of_input = edge();
  for (int kernel = 0; kernel < strict_count; kernel++) {
    // If it crashes, this is the last line.
    fprintf(stderr, "kernel%d\n", kernel);
    state = kernel;
    for (unsigned length = 0; length < COUNT(LENGTHS); length++)
      for (int round = 0; round < 3 * FLAVOURS; round++) {
        int overlaps = strict[kernel].may_overlap && round >= 2 * FLAVOURS;
        long b = overlaps ? A + OVERLAPS[below(COUNT(OVERLAPS))] : APART + below(8);
        if (!(strict[kernel].single ? single : wide)(kernel, LENGTHS[length], round % FLAVOURS, b))
          return 1;
      }
  }
  printf("%ld\n", inexact);
}
