// Logistic regression in which few predictors matter, under a regularised horseshoe. Non-centred.
#include <simrun/posterior.h>

typedef struct {
    real X[N][K];
    int y[N] BETWEEN(0, 1);
    real expected_scale LOWER(0);
} Data;

typedef struct {
    real intercept;
    real global_scale LOWER(0), slab_variance LOWER(0);
    real local_scale[K] LOWER(0);
    real z[K];
    real coefficient[K] DERIVED;
} Params;

#define OBSERVATIONS N

void derive(shared Params *p, global const Data *d) {
    for (int k = 0; k < K; k++) {
        real scale = p->global_scale * p->local_scale[k];
        p->coefficient[k] = p->z[k] * scale / sqrt(1 + scale * scale / p->slab_variance);
    }
}

real log_prior(shared const Params *p, global const Data *d) {
    real total = normal_lpdf(p->intercept, 0, 5) + inv_gamma_lpdf(p->slab_variance, 4, 8);
    total += cauchy_lpdf(p->global_scale, 0, d->expected_scale);
    for (int k = 0; k < K; k++) {
        total += cauchy_lpdf(p->local_scale[k], 0, 1);
        total += normal_lpdf(p->z[k], 0, 1);
    }
    return total;
}

real log_likelihood(shared const Params *p, global const Data *d, int i) {
    real log_odds = p->intercept;
    for (int k = 0; k < K; k++)
        log_odds += d->X[i][k] * p->coefficient[k];
    return bernoulli_logit_lpmf(d->y[i], log_odds);
}
