/* The geometric mean of readings of which some are missing, and how long it takes. */
#include <math.h>
#include <stdio.h>
#include <time.h>

enum { COUNT = 4096, ROUNDS = 50000 };

static int is_missing(float reading) { return isnan(reading); }

float geometric_mean(const float *readings, int count) {
    float sum = 0;
    int present = 0;
    for (int i = 0; i < count; i++) {
        if (is_missing(readings[i])) continue;
        sum += logf(readings[i]);
        present++;
    }
    return expf(sum / present);
}

int main(void) {
    static float readings[COUNT];
    float (*volatile each_time)(const float *, int) = geometric_mean, mean = 0;
    for (int i = 0; i < COUNT; i++) {
        char text[16];
        snprintf(text, sizeof text, i % 100 ? "%d" : "nan", 1 + i % 50);
        sscanf(text, "%f", &readings[i]);
    }
    for (int round = 0; round < ROUNDS; round++) mean = each_time(readings, COUNT);
    printf("%.2f in %.2f s\n", mean, (double)clock() / CLOCKS_PER_SEC);
}
