// Logistic regression. The first column of X holds ones, so beta[0] is the intercept.
#include <simrun/posterior.h>

typedef struct {
    real X[N][D];
    int y[N] BETWEEN(0, 1);
} Data;

typedef struct {
    real beta[D];
} Params;

#define OBSERVATIONS N

real log_prior(shared const Params *p, global const Data *d) {
    real lp = 0;
    for (int k = 0; k < D; k++)
        lp += normal_lpdf(p->beta[k], 0, 1);
    return lp;
}

real log_likelihood(shared const Params *p, global const Data *d, int i) {
    real log_odds = 0;
    for (int k = 0; k < D; k++)
        log_odds += d->X[i][k] * p->beta[k];
    return bernoulli_logit_lpmf(d->y[i], log_odds);
}
