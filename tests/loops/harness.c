/* Runs two builds of the same loops on the same memory, and compares every byte that they leave. */
#include <math.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "loop.h"

extern const Loop strict[], tested[];
extern const int strict_count;

enum { PAGE = 4096, ROOM = 4 * PAGE, MARGIN = 80, TRIALS = 120 };
enum { A, B, STOP, PICK, OUT, LIST, HISTOGRAM, REGIONS };

typedef struct {
    T memory[REGIONS][ROOM / sizeof(T)];
    State state;
    double results[RESULTS];
    uint64_t log;
} Outcome;

/* Each region ends at a page that can be neither read nor written. */
static char *regions[REGIONS];
static char where[80];
static uint64_t random_state, log_hash;
static long notes, meddles_at, jumps_at;
static T *victim, *elsewhere;
static State state;
static jmp_buf escape;

static long below(long limit) {
    random_state = random_state * 6364136223846793005u + 1442695040888963407u;
    return (random_state >> 33) % limit;
}

void note(double value) {
    uint64_t bits = 0;
    if (!isnan(value)) memcpy(&bits, &value, sizeof bits);
    log_hash = log_hash * 31 + bits + 1;
    if (++notes == meddles_at) *victim = 3;
    if (notes == meddles_at / 2) state.samples = elsewhere;
    if (notes == jumps_at) longjmp(escape, 1);
}

static void *ending(int region, long count, size_t size) {
    return regions[region] + ROOM - (count > 0 ? count : 0) * size;
}

static void fill(int region, int kind) {
    static const T special[] = {NAN, INFINITY, -INFINITY, -0.0, 0.0};
    for (T *at = (T *)regions[region]; at < (T *)(regions[region] + ROOM); at++) {
        *at = (below(33) - 16) * (T)0.25;
        if (kind == 1 && below(60) == 0) *at = special[below(5)];
        if (kind == 2) *at = below(9) ? -fabs(*at) : special[3 + below(2)];
    }
}

static void run(const Loop *loop, long seed, Outcome *outcome) {
    random_state = seed;
    long length = seed % TRIALS < 24 ? seed % TRIALS : below(below(3) ? 400 : 70);
    int kind = below(6);
    for (int region = 0; region < REGIONS; region++) fill(region, region <= B ? kind : 0);
    T *a = ending(A, length ? loop->stride * (length - 1) + loop->reach : 0, sizeof(T));
    T *b = ending(B, length, sizeof(T));
    T *out = ending(OUT, length ? loop->out_stride * (length - 1) + loop->out_reach : 0, sizeof(T));
    T *stop = ending(STOP, length + 1, sizeof(T));
    int *pick = ending(PICK, length, sizeof(int));
    T *list = ending(LIST, length, sizeof(T));
    T *bins = ending(HISTOGRAM, BINS, sizeof(T));
    stop[length] = SENTINEL;
    for (long i = 0; i < length; i++) pick[i] = below(length);
    long shift = below(2) ? below(5) - 2 : below(2 * MARGIN) - MARGIN;
    switch (below(8)) {
    case 0: a = (T *)regions[A] + MARGIN, out = a + shift; break;
    case 1: b = (T *)regions[B] + MARGIN, out = b + shift; break;
    case 2: a = (T *)regions[A] + MARGIN, bins = a + shift; break;
    case 3: b = (T *)regions[B] + MARGIN, list = b + shift; break;
    }
    notes = log_hash = 0;
    meddles_at = length ? below(2 * length) : 0, jumps_at = below(6 * length + 1);
    victim = b + (length ? below(length) : 0);
    static const T divisors[] = {3, -7, 0.1, 49, 1e-30, 0, INFINITY};
    T divisor = divisors[below(7)];
    memset(outcome, 0, sizeof *outcome);
    memset(&state, 0, sizeof state);
    state.sum = state.level = 1, state.scale = 2, state.seed = seed, state.samples = b, elsewhere = stop;
    long n = loop->has_sentinel ? length + 1 + below(1000) : length;
    if (!setjmp(escape))
        loop->run(a, b, stop, pick, out, list, bins, &state, n, divisor, outcome->results);
    outcome->log = log_hash;
    memcpy(&outcome->state, &state, sizeof state);

    for (int region = 0; region < REGIONS; region++) {
        memcpy(outcome->memory[region], regions[region], ROOM);
        for (size_t i = 0; region != PICK && i < ROOM / sizeof(T); i++)
            if (isnan(outcome->memory[region][i])) outcome->memory[region][i] = NAN;
    }
    for (int i = 0; i < RESULTS; i++)
        if (isnan(outcome->results[i])) outcome->results[i] = NAN;
    if (isnan(outcome->state.sum)) outcome->state.sum = NAN;
    if (isnan(outcome->state.level)) outcome->state.level = NAN;
}

static void crashed(int signal) {
    (void)!write(2, where, strlen(where));
    _exit(signal);
}

int main(void) {
    for (int region = 0; region < REGIONS; region++) {
        regions[region] = mmap(0, ROOM + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        mprotect(regions[region] + ROOM, PAGE, PROT_NONE);
    }
    signal(SIGSEGV, crashed), signal(SIGFPE, crashed);
    static Outcome expected, found;
    int failures = 0;
    for (int index = 0; index < strict_count; index++)
        for (long seed = index * TRIALS; seed < (index + 1) * TRIALS; seed++) {
            snprintf(where, sizeof where, "loop%d fails with seed %ld\n", index, seed);
            run(&strict[index], seed, &expected);
            run(&tested[index], seed, &found);
            size_t at = 0;
            if (memcmp(&expected, &found, sizeof found) == 0) continue;
            while (((char *)&expected)[at] == ((char *)&found)[at]) at++;
            fprintf(stderr, "%s  in region %zu, at byte %zu\n", where, at / ROOM, at % ROOM);
            failures++;
            break;
        }
    return failures > 0;
}
