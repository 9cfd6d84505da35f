#include <simrun/posterior.h>

#include "../../models/gaussian.cl"

real log_prior_grad(shared const Params *p, global const Data *d, shared Params *grad) {
    real lp = log_prior(p, d);
    real precision = 1 / (1 - d->rho * d->rho);
    real z_before = (p->x[0] - d->mean[0]) / d->sd[0];
    grad->x[0] -= z_before / d->sd[0];
    for (int i = 1; i < D; i++) {
        real z = (p->x[i] - d->mean[i]) / d->sd[i];
        real pull = (z - d->rho * z_before) * precision;
        grad->x[i] -= pull / d->sd[i];
        grad->x[i - 1] += pull * d->rho / d->sd[i - 1];
        z_before = z;
    }
    return lp;
}
