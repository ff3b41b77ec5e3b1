/* Divisions that keep off the divider, on random bits and on the hard cases. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { N = 256, ROUNDS = 6000 };
static uint64_t state = 1;
static uint64_t next(void) { return state ^= state << 13, state ^= state >> 7, state ^= state << 17; }

#define CHECK(name, T, Bits, FRACTION, BIAS)                                                        \
    __attribute__((noinline)) void name##_all(const T *x, const T *d, T q[restrict 3][N], int n) {   \
        for (int i = 0; i < n; i++) q[0][i] = x[i] / d[0];                                          \
        for (int i = 0; i < n; i++) q[1][i] = 1 / d[i];                                             \
        for (int i = 0; i < n; i++) q[2][i] = x[i] / d[i];                                          \
    }                                                                                               \
    static T name##_random(int middle, int spread) {                                                \
        Bits ones = ((Bits)1 << FRACTION) - 1, fraction = next() & ones;                            \
        if (next() % 8 == 0) fraction = next() % 2 ? ones - next() % 300 : next() % 300;            \
        Bits bits = (Bits)(middle + next() % spread) << FRACTION | fraction;                        \
        T value;                                                                                    \
        memcpy(&value, &bits, sizeof value);                                                        \
        return next() % 2 ? value : -value;                                                         \
    }                                                                                               \
    static int name(void) {                                                                         \
        for (int round = 0; round < ROUNDS; round++) {                                              \
            T x[N], d[N], q[3][N];                                                                  \
            int of_x = next() % (2 * BIAS), of_d = round % 2 ? next() % (2 * BIAS) : BIAS;          \
            for (int i = 0; i < N; i++) x[i] = name##_random(of_x, 3), d[i] = name##_random(of_d, 3); \
            name##_all(x, d, q, N);                                                                 \
            for (int i = 0; i < 3 * N; i++) {                                                       \
                volatile T dividend = i / N == 1 ? 1 : x[i % N], divisor = d[i < N ? 0 : i % N];    \
                T right = dividend / divisor, found = q[i / N][i % N];                              \
                if (isnan(right) ? !isnan(found) : memcmp(&right, &found, sizeof right))            \
                    return printf("%a / %a gives %a\n", dividend, divisor, found);                  \
            }                                                                                       \
        }                                                                                           \
        return 0;                                                                                   \
    }
CHECK(floats, float, uint32_t, 23, 127)
CHECK(doubles, double, uint64_t, 52, 1023)

int main(void) { return floats() || doubles(); }
