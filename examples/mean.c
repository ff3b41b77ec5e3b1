#include <math.h>

/* The mean of exp(x^3) over the values that are not missing, summed with compensation. */
double mean(const double *values, int count) {
    double sum = 0, lost = 0;
    int present = 0;
    for (int i = 0; i < count; i++) {
        if (isnan(values[i])) continue;
        double term = exp(pow(values[i], 3)) - lost, next = sum + term;
        lost = (next - sum) - term;
        sum = next;
        present++;
    }
    return sum / present;
}
