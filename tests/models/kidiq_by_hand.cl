#include <simrun/posterior.h>

#include "posteriordb/kidiq.cl"

real log_prior_grad(shared const Params *p, global const Data *d, shared Params *grad) {
    grad->sigma -= 2 * p->sigma / (2.5 * 2.5 + p->sigma * p->sigma);
    return log_prior(p, d);
}

real log_likelihood_grad(shared const Params *p, global const Data *d, int i, shared Params *grad) {
    real mean = p->beta[0] + p->beta[1] * d->mom_hs[i] + p->beta[2] * d->mom_iq[i];
    real inverse_sigma = 1 / p->sigma;
    real z = (d->kid_score[i] - mean) * inverse_sigma;
    real lp = normal_lpdf(d->kid_score[i], mean, p->sigma);
    real pull = z * inverse_sigma;
    grad->beta[0] += pull;
    grad->beta[1] += pull * d->mom_hs[i];
    grad->beta[2] += pull * d->mom_iq[i];
    grad->sigma += (z * z - 1) * inverse_sigma;
    return lp;
}
