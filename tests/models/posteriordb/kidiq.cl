// Children's test scores against their mothers' schooling and IQ.
#include <simrun/posterior.h>

typedef struct {
    real kid_score[N];
    real mom_hs[N];
    real mom_iq[N];
} Data;

typedef struct {
    real beta[3];
    real sigma LOWER(0);
} Params;

#define OBSERVATIONS N

real log_prior(shared const Params *p, global const Data *d) {
    return cauchy_lpdf(p->sigma, 0, 2.5);
}

real log_likelihood(shared const Params *p, global const Data *d, int i) {
    real mean = p->beta[0] + p->beta[1] * d->mom_hs[i] + p->beta[2] * d->mom_iq[i];
    return normal_lpdf(d->kid_score[i], mean, p->sigma);
}
