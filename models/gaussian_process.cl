// Gaussian-process regression with a squared-exponential kernel. The curve is integrated out, which
// leaves one multivariate normal observation.
#include <simrun/posterior.h>

typedef struct {
    real x[N];
    real y[N];
} Data;

typedef struct {
    real length_scale LOWER(0);
    real amplitude LOWER(0);
    real noise LOWER(0);
} Params;

#define OBSERVATIONS 1

real log_prior(shared const Params *p, global const Data *d) {
    return lognormal_lpdf(p->length_scale, 0, 0.5) + lognormal_lpdf(p->amplitude, 0, 0.5) +
           lognormal_lpdf(p->noise, -1, 1);
}

real log_likelihood(shared const Params *p, global const Data *d, int i) {
    real mean[N] = {0};
    real covariance[N][N] = {{0}}; // only its lower triangle is read
    for (int row = 0; row < N; row++) {
        for (int column = 0; column <= row; column++) {
            real distance = (d->x[row] - d->x[column]) / p->length_scale;
            covariance[row][column] = p->amplitude * p->amplitude * exp(-0.5 * distance * distance);
        }
        covariance[row][row] += p->noise * p->noise;
    }
    cholesky_decompose(covariance, N);
    return multi_normal_cholesky_lpdf(d->y, mean, covariance, N);
}
