#include <simrun/posterior.h>

#include "../../models/eight_schools.cl"

void derive_grad(shared const Params *p, global const Data *d, shared Params *grad) {
    for (int j = 0; j < J; j++) {
        grad->mu += grad->theta[j];
        grad->tau += grad->theta[j] * p->z[j];
        grad->z[j] += grad->theta[j] * p->tau;
    }
}

real log_prior_grad(shared const Params *p, global const Data *d, shared Params *grad) {
    real lp = log_prior(p, d);
    grad->mu -= 0.04 * p->mu;
    grad->tau -= 2 * p->tau / (25 + p->tau * p->tau);
    for (int j = 0; j < J; j++)
        grad->z[j] -= p->z[j];
    return lp;
}

real log_likelihood_grad(shared const Params *p, global const Data *d, int i, shared Params *grad) {
    real lp = log_likelihood(p, d, i);
    real inverse_sigma = 1 / d->sigma[i];
    grad->theta[i] += (d->y[i] - p->theta[i]) * inverse_sigma * inverse_sigma;
    return lp;
}
