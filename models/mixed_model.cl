// A linear mixed model: harvest against fertiliser, with a random intercept for each farm. The
// table names farms in words and lacks some harvests, which `predict` fills in.
#include <simrun/posterior.h>

typedef struct {
    int farm[N] CATEGORY(FARMS);
    real fertiliser[N];
    real harvest[N] MISSING;
} Data;

typedef struct {
    real intercept, slope;
    real tau LOWER(0);   // between farms
    real sigma LOWER(0); // within a farm
    real z[FARMS];
    real effect[FARMS] DERIVED;
} Params;

typedef struct {
    real harvest[N];
} Predicted;

#define OBSERVATIONS N

void derive(shared Params *p, global const Data *d) {
    for (int f = 0; f < FARMS; f++)
        p->effect[f] = p->tau * p->z[f];
}

real expected_harvest(shared const Params *p, global const Data *d, int i) {
    return p->intercept + p->effect[d->farm[i]] + p->slope * d->fertiliser[i];
}

real log_prior(shared const Params *p, global const Data *d) {
    real lp = normal_lpdf(p->intercept, 0, 10) + normal_lpdf(p->slope, 0, 10);
    lp += normal_lpdf(p->tau, 0, 2) + normal_lpdf(p->sigma, 0, 2);
    for (int f = 0; f < FARMS; f++)
        lp += normal_lpdf(p->z[f], 0, 1);
    return lp;
}

real log_likelihood(shared const Params *p, global const Data *d, int i) {
    if (isnan(d->harvest[i]))
        return 0;
    return normal_lpdf(d->harvest[i], expected_harvest(p, d, i), p->sigma);
}

void predict(global Predicted *out, shared const Params *p, global const Data *d, Context *c) {
    for (int i = 0; i < N; i++)
        out->harvest[i] = expected_harvest(p, d, i) + p->sigma * rng_normal(c->rng);
}
