// A logistic regression, for each of many sites.
#include <simrun/posterior.h>

typedef struct {
    real X[N][K];
    int y[N] BETWEEN(0, 1);
} Data;

typedef struct {
    real beta[K];
} Params;

real log_prior(shared const Params *p, global const Data *d) {
    real lp = 0;
    for (int k = 0; k < K; k++)
        lp += normal_lpdf(p->beta[k], 0, 2.5);
    return lp;
}

#define OBSERVATIONS N

real log_likelihood(shared const Params *p, global const Data *d, int i) {
    real eta = 0;
    for (int k = 0; k < K; k++)
        eta += d->X[i][k] * p->beta[k];
    return bernoulli_logit_lpmf(d->y[i], eta);
}
