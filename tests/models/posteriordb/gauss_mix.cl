// A mixture of two Gaussians.
#include <simrun/posterior.h>

typedef struct {
    real y[N];
} Data;

typedef struct {
    real mu[2] ORDERED;
    real sigma[2] LOWER(0);
    real theta BETWEEN(0, 1);
} Params;

#define OBSERVATIONS N

real log_prior(shared const Params *p, global const Data *d) {
    real lp = beta_lpdf(p->theta, 5, 5);
    for (int k = 0; k < 2; k++)
        lp += normal_lpdf(p->mu[k], 0, 2) + normal_lpdf(p->sigma[k], 0, 2);
    return lp;
}

real log_likelihood(shared const Params *p, global const Data *d, int i) {
    return log_mix(p->theta, normal_lpdf(d->y[i], p->mu[0], p->sigma[0]),
                   normal_lpdf(d->y[i], p->mu[1], p->sigma[1]));
}
