// An autoregression of order K.
#include <simrun/posterior.h>

typedef struct {
    real y[T];
} Data;

typedef struct {
    real alpha;
    real beta[K];
    real sigma LOWER(0);
} Params;

#define OBSERVATIONS (T - K)

real log_prior(shared const Params *p, global const Data *d) {
    real lp = normal_lpdf(p->alpha, 0, 10) + cauchy_lpdf(p->sigma, 0, 2.5);
    for (int k = 0; k < K; k++)
        lp += normal_lpdf(p->beta[k], 0, 10);
    return lp;
}

real log_likelihood(shared const Params *p, global const Data *d, int i) {
    int t = i + K;
    real mean = p->alpha;
    for (int k = 0; k < K; k++)
        mean += p->beta[k] * d->y[t - 1 - k];
    return normal_lpdf(d->y[t], mean, p->sigma);
}
