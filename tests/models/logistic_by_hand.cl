#include <simrun/posterior.h>

#include "../../models/logistic.cl"

real log_prior_grad(shared const Params *p, global const Data *d, shared Params *grad) {
    real lp = log_prior(p, d);
    for (int k = 0; k < D; k++)
        grad->beta[k] -= p->beta[k];
    return lp;
}

real log_likelihood_grad(shared const Params *p, global const Data *d, int i, shared Params *grad) {
    real log_odds = 0;
    for (int k = 0; k < D; k++)
        log_odds += d->X[i][k] * p->beta[k];
    real residual; // one exponential serves the value and its derivative
    real lp = bernoulli_logit_lpmf_partials(d->y[i], log_odds, &residual);
    for (int k = 0; k < D; k++)
        grad->beta[k] += residual * d->X[i][k];
    return lp;
}
