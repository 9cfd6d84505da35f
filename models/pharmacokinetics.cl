// A drug that is swallowed in repeated doses, and cleared by an enzyme that it saturates.
#include <simrun/posterior.h>

enum { GUT, BLOOD, COMPARTMENTS };

// The data fix the clearance there far better than the enzyme's limit, so it is easier to sample.
#define USUAL_CONCENTRATION 5

// A row is a dose, a blood sample or both.
typedef struct {
    real hour[N] LOWER(0);                  // in increasing order
    real dose[N] LOWER(0);                  // mg
    real concentration[N] LOWER(0) MISSING; // mg / L
} Data;

typedef struct {
    real absorption LOWER(0); // per hour
    real clearance LOWER(0);  // L per hour, at the usual concentration
    real saturation LOWER(0); // the concentration at which the enzyme works at half its limit
    real volume LOWER(0);     // L
    real sigma LOWER(0);
} Params;

#define OBSERVATIONS 1

void kinetics(real *rate, real t, const real *amount, shared const Params *p) {
    real absorbed = p->absorption * amount[GUT], concentration = amount[BLOOD] / p->volume;
    real limit = p->clearance * (p->saturation + USUAL_CONCENTRATION);
    rate[GUT] = -absorbed;
    rate[BLOOD] = absorbed - limit * concentration / (p->saturation + concentration);
}

real log_prior(shared const Params *p, global const Data *d) {
    return lognormal_lpdf(p->absorption, 0, 0.4) + lognormal_lpdf(p->clearance, 1, 0.7) +
           lognormal_lpdf(p->saturation, 1.5, 0.5) + lognormal_lpdf(p->volume, 3.5, 0.5) +
           lognormal_lpdf(p->sigma, -2.3, 0.2);
}

real log_likelihood(shared const Params *p, global const Data *d, int i) {
    real amount[COMPARTMENTS] = {0}, lp = 0;
    for (int n = 0; n < N; n++) {
        if (n > 0)
            ode_solve(kinetics, amount, COMPARTMENTS, d->hour[n - 1], d->hour[n], p);
        if (!is_missing(d->concentration[n]))
            lp += lognormal_lpdf(d->concentration[n], log(amount[BLOOD] / p->volume), p->sigma);
        amount[GUT] += d->dose[n];
    }
    return lp;
}
