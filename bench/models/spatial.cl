// Counts of cases in districts, by the BYM2 model: one effect is smooth over a graph of neighbours,
// and one is independent. The smooth one's sum is held near zero.
#include <simrun/posterior.h>

typedef struct {
    int cases[DISTRICTS] LOWER(0);
    real log_expected[DISTRICTS], x[DISTRICTS];
    int one[EDGES] BETWEEN(1, DISTRICTS), other[EDGES] BETWEEN(1, DISTRICTS);
    real smooth_variance LOWER(0); // the geometric mean of those that the graph gives
} Data;

typedef struct {
    real intercept, slope;
    real sd LOWER(0);
    real smooth_share BETWEEN(0, 1);
    real smooth[DISTRICTS], rough[DISTRICTS];
} Params;

#define OBSERVATIONS DISTRICTS

real log_prior(shared const Params *p, global const Data *d) {
    real total = normal_lpdf(p->intercept, 0, 5) + normal_lpdf(p->slope, 0, 5);
    total += normal_lpdf(p->sd, 0, 1) + beta_lpdf(p->smooth_share, 2, 2);
    for (int e = 0; e < EDGES; e++) {
        real gap = p->smooth[d->one[e] - 1] - p->smooth[d->other[e] - 1];
        total -= 0.5 * gap * gap;
    }
    real sum = 0;
    for (int i = 0; i < DISTRICTS; i++) {
        sum += p->smooth[i];
        total += normal_lpdf(p->rough[i], 0, 1);
    }
    return total + normal_lpdf(sum, 0, 0.001 * DISTRICTS);
}

real log_likelihood(shared const Params *p, global const Data *d, int i) {
    real effect = sqrt(p->smooth_share / d->smooth_variance) * p->smooth[i] +
                  sqrt(1 - p->smooth_share) * p->rough[i];
    real log_risk = p->intercept + p->slope * d->x[i] + p->sd * effect;
    return poisson_log_lpmf(d->cases[i], d->log_expected[i] + log_risk);
}
