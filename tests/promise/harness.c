// Runs each case of cases.h on special and ordinary values of the type T, and prints a hash of its bits.
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <tgmath.h>

#define choose(condition, yes, no) ((condition) ? (yes) : (no))
#define pair(real, imaginary) __builtin_complex((T)(real), (T)(imaginary))
static T larger(T x, T y) { return x < y ? y : x; }
static T smaller(T x, T y) { return x < y ? x : y; }
// The sign of a NaN is part of its payload.
static T numeric(T x) { return isnan(x) ? 1 : x; }

typedef T Case(T *restrict out, const T *a, const T *b, const T *c, int count);
static Case *cases[1000];

#define CASE(number, start, ...) \
    static T case##number(T *restrict out, const T *a, const T *b, const T *c, int count) { \
        T kept = start; \
        for (int i = 0; i < count; i++) { \
            T x = a[i], y = b[i], z = c[i]; \
            __VA_ARGS__ \
        } \
        return kept; \
    } \
    __attribute__((constructor)) static void list##number(void) { cases[number] = case##number; }
#include "cases.h"

static const double values[] = {
    0.1, 1, -1, 3, 49, -2.5, 1.0000001, 12345.678, 1e-3, 0.7, 0, -0.0, 1e-40, 1e-310, 1e-20, 1e20,
    3e38, -1.5e308, 1e160, INFINITY, -INFINITY, NAN,
};
enum { KINDS = sizeof values / sizeof *values, ORDINARY = 10, COUNT = KINDS * KINDS * KINDS, ROW = 203 };
static T a[COUNT], b[COUNT], c[COUNT], out[ROW];

static uint64_t mix(uint64_t hash, T value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof value);
    return (hash ^ (isnan(value) ? 1 : bits) ^ hash >> 29) * 0x9e3779b97f4a7c15;
}

int main(void) {
    for (int number = 0; cases[number]; number++) {
        uint64_t hash = 0;
        for (int kinds = ORDINARY; kinds <= KINDS; kinds += KINDS - ORDINARY) {
            int count = kinds * kinds * kinds;
            for (int i = 0; i < count; i++)
                a[i] = values[i % kinds], b[i] = values[i / kinds % kinds], c[i] = values[i / kinds / kinds];
            for (int at = 0; at < count; at += ROW) {
                memset(out, 0, sizeof out);
                hash = mix(hash, cases[number](out, a + at, b + at, c + at, count - at < ROW ? count - at : ROW));
                for (int i = 0; i < ROW; i++) hash = mix(hash, out[i]);
            }
        }
        printf("%llx\n", (unsigned long long)hash);
    }
}
