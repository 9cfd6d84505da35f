// Linear regression.
#include <simrun/posterior.h>

typedef struct {
    real X[N][D];
    real y[N];
} Data;

typedef struct {
    real beta[D];
    real sigma LOWER(0);
} Params;

#define OBSERVATIONS N

real log_prior(shared const Params *p, global const Data *d) {
    real lp = normal_lpdf(p->sigma, 0, 10);
    for (int k = 0; k < D; k++)
        lp += normal_lpdf(p->beta[k], 0, 10);
    return lp;
}

real log_likelihood(shared const Params *p, global const Data *d, int i) {
    return normal_lpdf(d->y[i], dot_product(d->X[i], p->beta, D), p->sigma);
}
