// A normal distribution that no diagonal metric suits. Each row of z = (x - k) / (1 + k % 3) is
// standard, except that its sum has the sd that `sums` gives.
#include <simrun/posterior.h>

typedef struct {
    real sums[2];
} Data;

typedef struct {
    real x[2][HALF];
} Params;

#define OBSERVATIONS 2

real log_prior(shared const Params *p, global const Data *d) {
    real total = 0;
    for (int row = 0; row < 2; row++) {
        real sum = 0, squares = 0;
        for (int k = 0; k < HALF; k++) {
            real z = (p->x[row][k] - k) / (1 + k % 3);
            sum += z;
            squares += z * z;
        }
        total -= 0.5 * (squares - sum * sum / HALF);
        total += normal_lpdf(sum, 0, sqrt(2) * d->sums[row]);
    }
    return total;
}

real log_likelihood(shared const Params *p, global const Data *d, int row) {
    real sum = 0;
    for (int k = 0; k < HALF; k++)
        sum += (p->x[row][k] - k) / (1 + k % 3);
    return normal_lpdf(0, sum, sqrt(2) * d->sums[row]);
}
