// Log earnings against height, sex and their interaction, under flat priors.
#include <simrun/posterior.h>

typedef struct {
    real earn[N] LOWER(0);
    real height[N];
    real male[N];
    real log_earn[N] DERIVED;
} Data;

typedef struct {
    real beta[4];
    real sigma LOWER(0);
} Params;

#define OBSERVATIONS N

void prepare(global Data *d) {
    for (int i = 0; i < N; i++)
        d->log_earn[i] = log(d->earn[i]);
}

real log_likelihood(shared const Params *p, global const Data *d, int i) {
    real height = d->height[i], male = d->male[i];
    real mean = p->beta[0] + p->beta[1] * height + p->beta[2] * male + p->beta[3] * height * male;
    return normal_lpdf(d->log_earn[i], mean, p->sigma);
}
