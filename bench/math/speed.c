/* speed CASE,... BUILD.so...

   Prints each case's best nanoseconds per element in each build, or - where a build lacks the case.
   Builds take turns, so that noise falls on all alike. */
#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "real.h"

enum { N = 1024, ROUNDS = 200, REPEATS = 4, MOST_BUILDS = 8 };

static _Alignas(64) real a[N], b[N], out[N], spare[N];

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

static void measure(const char *symbol, double low, double high, void **builds, int count) {
    Loop *loops[MOST_BUILDS];
    double best[MOST_BUILDS];
    for (int k = 0; k < count; k++) loops[k] = (Loop *)dlsym(builds[k], symbol), best[k] = INFINITY;
    for (int i = 0; i < N; i++)
        a[i] = low + (high - low) * drand48(), b[i] = low + (high - low) * drand48();
    for (int round = 0; round < ROUNDS; round++)
        for (int k = 0; k < count; k++) {
            if (!loops[k]) continue;
            double start = now();
            for (int repeat = 0; repeat < REPEATS; repeat++) loops[k](N, a, b, out, spare);
            best[k] = fmin(best[k], (now() - start) / (REPEATS * N));
        }
    for (int k = 0; k < count; k++) printf(loops[k] ? " %.3f" : " -", best[k]);
    printf("\n");
}

static int is_listed(const char *name, const char *list) {
    for (size_t length; *list; list += length + (list[length] == ','))
        if ((length = strcspn(list, ",")) == strlen(name) && !strncmp(list, name, length)) return 1;
    return 0;
}

int main(int argc, char **argv) {
    void *builds[MOST_BUILDS];
    int count = argc - 2;
    if (count < 1 || count > MOST_BUILDS) return fprintf(stderr, "usage: speed CASE,... BUILD.so...\n"), 2;
    for (int k = 0; k < count; k++)
        if (!(builds[k] = dlopen(argv[2 + k], RTLD_NOW))) return fprintf(stderr, "%s\n", dlerror()), 2;
#define CASE(name, expression, exact, low, high) \
    if (is_listed(#name, argv[1])) printf(#name), measure("loop_" #name, low, high, builds, count);
#include "cases.h"
}
