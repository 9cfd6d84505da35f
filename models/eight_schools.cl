// Coaching effects in eight schools (Rubin, 1981). Sampling z in place of theta avoids the funnel
// that the effects form with their scale, tau.
#include <simrun/posterior.h>

typedef struct {
    real y[J];
    real sigma[J] LOWER(0);
} Data;

typedef struct {
    real mu;
    real tau LOWER(0);
    real z[J];
    real theta[J] DERIVED;
} Params;

#define OBSERVATIONS J

void derive(shared Params *p, global const Data *d) {
    for (int j = 0; j < J; j++)
        p->theta[j] = p->mu + p->tau * p->z[j];
}

real log_prior(shared const Params *p, global const Data *d) {
    real lp = normal_lpdf(p->mu, 0, 5) + cauchy_lpdf(p->tau, 0, 5);
    for (int j = 0; j < J; j++)
        lp += normal_lpdf(p->z[j], 0, 1);
    return lp;
}

real log_likelihood(shared const Params *p, global const Data *d, int i) {
    return normal_lpdf(d->y[i], p->theta[i], d->sigma[i]);
}
