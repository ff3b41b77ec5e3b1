/* Runs the loops on AArch64 under qemu. Built with -DGUEST, this is the program there; without, a
   library with the same functions as loops.c, which pass their arrays to that program and back. */
#include "real.h"

enum { MOST = 2048 };

typedef struct {
    int32_t which, n;
    real a[MOST], b[MOST];
} Request;

static Request request;

#ifdef GUEST

#define CASE(name, ...) Loop loop_##name;
#include "cases.h"
#undef CASE
#define CASE(name, ...) loop_##name,
static Loop *const loops[] = {
#include "cases.h"
};

real C23(fmod)(real x, real y) { return FROM_LIBRARY; }
real C23(remainder)(real x, real y) { return FROM_LIBRARY; }
real C23(lgamma)(real x) { return FROM_LIBRARY; }

enum { READ = 63, WRITE = 64, EXIT = 93 };

static long call_linux(long number, long first, char *second, long third) {
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = first;
    register long x1 __asm__("x1") = (long)second, x2 __asm__("x2") = third;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2) : "memory");
    return x0;
}

static void transfer(long number, long file, void *data, long size) {
    for (long done = 0, step; done < size; done += step)
        if ((step = call_linux(number, file, (char *)data + done, size - done)) <= 0)
            call_linux(EXIT, 0, 0, 0);
}

void _start(void) {
    static real out[MOST], spare[MOST];
    for (;;) {
        transfer(READ, 0, &request, sizeof request);
        loops[request.which](request.n, request.a, request.b, out, spare);
        transfer(WRITE, 1, out, request.n * sizeof(real));
    }
}

#else

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static FILE *requests, *replies;

__attribute__((constructor)) static void start_guest(void) {
    int down[2], up[2];
    if (pipe(down) || pipe(up)) abort();
    if (fork() == 0) {
        dup2(down[0], 0), dup2(up[1], 1), close(down[1]);
        execlp("qemu-aarch64", "qemu-aarch64", GUEST_PATH, (char *)NULL);
        perror("qemu-aarch64"), _exit(2);
    }
    close(down[0]), close(up[1]);
    requests = fdopen(down[1], "w"), replies = fdopen(up[0], "r");
}

static void pass_on(int which, int n, const real *a, const real *b, real *out) {
    request.which = which, request.n = n;
    memcpy(request.a, a, n * sizeof(real));
    memcpy(request.b, b, n * sizeof(real));
    if (fwrite(&request, sizeof request, 1, requests) != 1 || fflush(requests)) abort();
    if (fread(out, sizeof(real), n, replies) != (size_t)n) abort();
}

#define CASE(name, ...)                                                             \
    void loop_##name(int n, const real *a, const real *b, real *out, real *spare) { \
        pass_on(__COUNTER__, n, a, b, out);                                         \
    }
#include "cases.h"

#endif
