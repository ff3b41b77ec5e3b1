#include <stdio.h>

enum { COUNT = 1000 };

double total(const double *values, int count);
double spread(const double *values, int count);
void running_totals(double *totals, const double *values, int count);

/* Each running total is expected to be the total so far, to the bit. */
int main(void) {
    double values[COUNT], totals[COUNT];
    for (int i = 0; i < COUNT; i++) values[i] = 1.0 / (i + 1);
    running_totals(totals, values, COUNT);
    int differing = 0;
    for (int i = 0; i < COUNT; i++) differing += totals[i] != total(values, i + 1);
    printf("%d totals differ; the spread is %g\n", differing, spread(values, COUNT));
    return differing > 0;
}
