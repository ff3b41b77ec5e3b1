/* A vector of any width gives each lane the bits of the scalar call, and sets off no trap. */
#define _GNU_SOURCE
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LOG(x) __builtin_elementwise_log(x)
#define POW(x) __builtin_elementwise_pow(x, x)
#define SIN(x) __builtin_elementwise_sin(x)
#define TANH(x) __builtin_elementwise_tanh(x)

#define LOG_RARE 1e-40
#define POW_RARE 0
#define SIN_RARE 1e30
#define TANH_RARE __builtin_huge_val()

/* Every eighth round has one argument for the rare path. */
#define WIDTH(real, lanes, f)                                                                    \
    __attribute__((noinline)) static int check_##real##lanes##f(void) {                          \
        typedef real Vector __attribute__((ext_vector_type(lanes)));                             \
        static volatile Vector arguments;                                                        \
        for (int round = 0; round < 64; round++) {                                               \
            Vector x = 1;                                                                        \
            for (int lane = 0; lane < lanes; lane++) x[lane] = 9 * drand48() + 0.01;             \
            if (round % 8 == 0) x[lrand48() % lanes] = f##_RARE;                                  \
            arguments = x, x = arguments;                                                        \
            Vector y = f(x);                                                                     \
            for (int lane = 0; lane < lanes; lane++) {                                           \
                real together = y[lane], alone = f(x[lane]);                                     \
                if (memcmp(&together, &alone, sizeof alone))                                     \
                    return printf("%s(%a): %a, but %a alone\n", __func__, x[lane], together, alone); \
            }                                                                                    \
        }                                                                                        \
        return 0;                                                                                \
    }
#define ALL(X)                                                                                   \
    X(float, 2, LOG) X(float, 3, POW) X(float, 5, TANH) X(float, 24, POW) X(float, 128, LOG)     \
    X(double, 2, POW) X(double, 3, SIN) X(double, 7, LOG) X(double, 12, TANH) X(float, 8, SIN)
ALL(WIDTH)

int main(void) {
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
#define RUN(real, lanes, f) || check_##real##lanes##f()
    return 0 ALL(RUN);
}
