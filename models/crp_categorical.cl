// A mixture of any number of classes, for D categorical columns. Within a class the columns are
// independent, each with a symmetric Dirichlet(beta) prior over the levels.
#include <simrun/chain.h>

typedef struct {
    int y[N][D] CATEGORY(LEVELS);
    real alpha DEFAULT(1) LOWER(1e-6);
    real beta DEFAULT(0.5) LOWER(1e-6);
} Data;

typedef struct {
    int members, count[D][LEVELS];
} Cluster;

void empty(shared Cluster *cluster, global const Data *d) {
    *cluster = (Cluster){0};
}

void update(shared Cluster *cluster, global const Data *d, int item, int sign) {
    cluster->members += sign;
    for (int j = 0; j < D; j++)
        cluster->count[j][d->y[item][j]] += sign;
}

real log_predictive(shared const Cluster *cluster, global const Data *d, int item) {
    real lp = -D * log(cluster->members + LEVELS * d->beta);
    for (int j = 0; j < D; j++)
        lp += log(cluster->count[j][d->y[item][j]] + d->beta);
    return lp;
}

#include "crp.h"
