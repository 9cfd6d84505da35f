// Daily returns whose log variance is a stationary first-order autoregression. Non-centred.
#include <simrun/posterior.h>

typedef struct {
    real returns[DAYS];
} Data;

typedef struct {
    real level;
    real persistence BETWEEN(-1, 1);
    real sd_shock LOWER(0);
    real shock[DAYS];
    real log_variance[DAYS] DERIVED;
} Params;

#define OBSERVATIONS DAYS

void derive(shared Params *p, global const Data *d) {
    real deviation = p->sd_shock * p->shock[0] / sqrt(1 - p->persistence * p->persistence);
    p->log_variance[0] = p->level + deviation;
    for (int t = 1; t < DAYS; t++) {
        deviation = p->persistence * deviation + p->sd_shock * p->shock[t];
        p->log_variance[t] = p->level + deviation;
    }
}

real log_prior(shared const Params *p, global const Data *d) {
    real total = normal_lpdf(p->level, 0, 5) + normal_lpdf(p->sd_shock, 0, 1);
    for (int t = 0; t < DAYS; t++)
        total += normal_lpdf(p->shock[t], 0, 1);
    return total;
}

real log_likelihood(shared const Params *p, global const Data *d, int t) {
    return normal_lpdf(d->returns[t], 0, exp(0.5 * p->log_variance[t]));
}
