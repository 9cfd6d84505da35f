// A mixture of any number of normal distributions in D dimensions, with a normal-Wishart prior
// centred on 0. In one dimension the precision is Gamma(degrees / 2, rate scale / 2).
#include <simrun/chain.h>

#ifndef D
#define D 1
#endif

#include "normal_wishart.h"

typedef struct {
    real y[N][D];
    real alpha DEFAULT(1) LOWER(1e-6);
    real weight DEFAULT(0.1) LOWER(1e-4); // of the prior mean, in observations
    real degrees DEFAULT(D + 1) LOWER(D);
    real scale DEFAULT(1) LOWER(1e-6);
} Data;

typedef Belief Cluster;

void empty(shared Cluster *cluster, global const Data *d) {
    *cluster = prior_belief(d->weight, d->degrees, d->scale);
}

void update(shared Cluster *cluster, global const Data *d, int item, int sign) {
    *cluster = updated_belief(*cluster, d->y[item], sign);
}

real log_predictive(shared const Cluster *cluster, global const Data *d, int item) {
    return predictive_lpdf(d->y[item], *cluster);
}

#include "crp.h"
