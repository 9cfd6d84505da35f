// The SIR equations of an epidemic, fitted to daily counts of the ill.
#include <simrun/posterior.h>

enum { SUSCEPTIBLE, INFECTED, COMPARTMENTS };

#define STEPS_BETWEEN_COUNTS 4

typedef struct {
    real population LOWER(1);
    real day[N] LOWER(0); // in increasing order
    int ill[N] LOWER(0);
} Data;

typedef struct {
    real infection_rate LOWER(0);   // per day
    real recovery_rate LOWER(0);    // per day
    real first_share BETWEEN(0, 1); // of the population, infected on day 0
    real reproduction_number DERIVED;
} Params;

#define OBSERVATIONS 1

void derive(shared Params *p, global const Data *d) {
    p->reproduction_number = p->infection_rate / p->recovery_rate;
}

void sir(real *rate, real t, const real *share, real infection_rate, real recovery_rate) {
    real infections = infection_rate * share[SUSCEPTIBLE] * share[INFECTED];
    rate[SUSCEPTIBLE] = -infections;
    rate[INFECTED] = infections - recovery_rate * share[INFECTED];
}

real log_prior(shared const Params *p, global const Data *d) {
    return lognormal_lpdf(p->infection_rate, 0, 1) + lognormal_lpdf(p->recovery_rate, -1, 1) +
           beta_lpdf(p->first_share, 1, 50);
}

real log_likelihood(shared const Params *p, global const Data *d, int i) {
    real share[COMPARTMENTS] = {1 - p->first_share, p->first_share};
    real lp = 0;
    for (int n = 0; n < N; n++) {
        real since = n == 0 ? 0 : d->day[n - 1];
        ode_rk4(sir, share, COMPARTMENTS, since, d->day[n], STEPS_BETWEEN_COUNTS, p->infection_rate,
                p->recovery_rate);
        lp += poisson_lpmf(d->ill[n], d->population * share[INFECTED]);
    }
    return lp;
}
