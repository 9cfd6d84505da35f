// Ordinal regression: patients at several clinics rate their relief from pain, or give no answer.
#include <simrun/posterior.h>

typedef struct {
    real dose[N];
    int clinic[N] CATEGORY(CLINICS);
    int relief[N] CATEGORY(GRADES, "none", "slight", "good", "complete") MISSING;
} Data;

typedef struct {
    real slope;
    real effect[CLINICS] SUM_TO_ZERO;
    real cut[GRADES - 1] ORDERED;
} Params;

#define OBSERVATIONS N

real log_prior(shared const Params *p, global const Data *d) {
    real lp = normal_lpdf(p->slope, 0, 2);
    for (int j = 0; j < CLINICS; j++)
        lp += normal_lpdf(p->effect[j], 0, 1);
    for (int k = 0; k < GRADES - 1; k++)
        lp += normal_lpdf(p->cut[k], 0, 3);
    return lp;
}

real log_likelihood(shared const Params *p, global const Data *d, int i) {
    if (is_missing(d->relief[i]))
        return 0;
    real eta = p->slope * d->dose[i] + p->effect[d->clinic[i]];
    return ordered_logistic_lpmf(d->relief[i], eta, p->cut, GRADES - 1);
}
