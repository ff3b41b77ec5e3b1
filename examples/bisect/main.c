#include <stdio.h>

double mean(const double *values, int count);
int decile(double score);

int main(void) {
    double scores[] = {42, 49, 56};
    int found = decile(mean(scores, 3));
    printf("decile %d\n", found);
    return found != 10;
}
