// GARCH(1, 1), under flat priors.
#include <simrun/posterior.h>

typedef struct {
    real y[T];
    real sigma1 LOWER(0);
} Data;

typedef struct {
    real mu;
    real alpha0 LOWER(0);
    real alpha1 BETWEEN(0, 1);
    real beta1 BETWEEN(0, 1 - p->alpha1);
} Params;

#define OBSERVATIONS 1

real log_likelihood(shared const Params *p, global const Data *d, int i) {
    real variance = d->sigma1 * d->sigma1;
    real lp = 0;
    for (int t = 0; t < T; t++) {
        lp += normal_lpdf(d->y[t], p->mu, sqrt(variance));
        real shock = d->y[t] - p->mu;
        variance = p->alpha0 + p->alpha1 * shock * shock + p->beta1 * variance;
    }
    return lp;
}
