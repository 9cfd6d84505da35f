// Weibull survival times. Patients enter the study late, and some are still alive when they leave.
#include <simrun/posterior.h>

typedef struct {
    real entry[N] LOWER(0); // years from diagnosis
    real exit[N] LOWER(d->entry);
    bool died[N], treated[N];
} Data;

typedef struct {
    real shape LOWER(0);
    real log_scale; // without treatment
    real effect;    // of treatment, on the logarithm of the time
} Params;

#define OBSERVATIONS N

real log_prior(shared const Params *p, global const Data *d) {
    return lognormal_lpdf(p->shape, 0, 1) + normal_lpdf(p->log_scale, 1, 2) +
           normal_lpdf(p->effect, 0, 1);
}

real log_likelihood(shared const Params *p, global const Data *d, int i) {
    real scale = exp(p->log_scale + p->effect * d->treated[i]);
    real seen = d->died[i] ? weibull_lpdf(d->exit[i], p->shape, scale)
                           : weibull_lccdf(d->exit[i], p->shape, scale); // censored
    return seen - weibull_lccdf(d->entry[i], p->shape, scale);           // truncated
}
