// A line for each group, with intercepts and slopes that vary about common means. Non-centred.
#include <simrun/posterior.h>

typedef struct {
    int group[N] BETWEEN(1, GROUPS);
    real x[N], y[N];
} Data;

typedef struct {
    real mean_intercept, mean_slope;
    real sd_intercept LOWER(0), sd_slope LOWER(0), noise LOWER(0);
    real z_intercept[GROUPS], z_slope[GROUPS];
    real intercept[GROUPS] DERIVED, slope[GROUPS] DERIVED;
} Params;

#define OBSERVATIONS N

void derive(shared Params *p, global const Data *d) {
    for (int g = 0; g < GROUPS; g++) {
        p->intercept[g] = p->mean_intercept + p->sd_intercept * p->z_intercept[g];
        p->slope[g] = p->mean_slope + p->sd_slope * p->z_slope[g];
    }
}

real log_prior(shared const Params *p, global const Data *d) {
    real total = normal_lpdf(p->mean_intercept, 0, 5) + normal_lpdf(p->mean_slope, 0, 5);
    total += normal_lpdf(p->sd_intercept, 0, 1) + normal_lpdf(p->sd_slope, 0, 1);
    total += normal_lpdf(p->noise, 0, 1);
    for (int g = 0; g < GROUPS; g++) {
        total += normal_lpdf(p->z_intercept[g], 0, 1);
        total += normal_lpdf(p->z_slope[g], 0, 1);
    }
    return total;
}

real log_likelihood(shared const Params *p, global const Data *d, int i) {
    int g = d->group[i] - 1;
    return normal_lpdf(d->y[i], p->intercept[g] + p->slope[g] * d->x[i], p->noise);
}
