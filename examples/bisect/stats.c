#include <math.h>

double total(const double *values, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

double spread(const double *values, int count) {
    double squares = 0;
    for (int i = 0; i < count; i++)
        squares += pow(log(values[i]), 2);
    return sqrt(squares / count);
}

void running_totals(double *totals, const double *values, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++)
        totals[i] = sum += values[i];
}
