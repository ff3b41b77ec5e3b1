#include <math.h>

double mean(const double *values, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += values[i];
    return sum / count;
}

/* Which tenth of the scale a score falls in. */
int decile(double score) {
    double tenths = score / 49 * 10;
    return (int)floor(tenths);
}
