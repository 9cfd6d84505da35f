// A mixture of K Gaussians, with each point's component summed out. Ordering the means keeps the
// components from trading places.
#include <simrun/posterior.h>

#ifndef K
#define K 2
#endif

typedef struct {
    real y[N];
} Data;

typedef struct {
    real weight[K] SIMPLEX;
    real mu[K] ORDERED;
    real sigma[K] LOWER(0);
} Params;

#define OBSERVATIONS N

real log_prior(shared const Params *p, global const Data *d) {
    real lp = 0;
    for (int k = 0; k < K; k++)
        lp += normal_lpdf(p->mu[k], 0, 5) + lognormal_lpdf(p->sigma[k], 0, 1);
    return lp;
}

real log_likelihood(shared const Params *p, global const Data *d, int i) {
    real terms[K];
    for (int k = 0; k < K; k++)
        terms[k] = log(p->weight[k]) + normal_lpdf(d->y[i], p->mu[k], p->sigma[k]);
    return log_sum_exp_array(terms, K);
}
