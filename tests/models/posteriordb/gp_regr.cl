// Gaussian-process regression.
#include <simrun/posterior.h>

typedef struct {
    real x[N];
    real y[N];
} Data;

typedef struct {
    real rho LOWER(0);
    real alpha LOWER(0);
    real sigma LOWER(0);
} Params;

#define OBSERVATIONS 1

real log_prior(shared const Params *p, global const Data *d) {
    return gamma_lpdf(p->rho, 25, 4) + normal_lpdf(p->alpha, 0, 2) + normal_lpdf(p->sigma, 0, 1);
}

real log_likelihood(shared const Params *p, global const Data *d, int i) {
    real mean[N], covariance[N][N];
    for (int a = 0; a < N; a++) {
        mean[a] = 0;
        for (int b = 0; b < N; b++) {
            real gap = d->x[a] - d->x[b];
            covariance[a][b] = p->alpha * p->alpha * exp(-gap * gap / (2 * p->rho * p->rho));
        }
        covariance[a][a] += p->sigma;
    }
    cholesky_decompose(covariance, N);
    return multi_normal_cholesky_lpdf(d->y, mean, covariance, N);
}
