// A Gaussian with exact moments: x[i] has mean[i] and sd[i], and its correlation with x[j] is
// rho^|i - j|. Given its neighbour, each coordinate is then independent of the earlier ones.
#include <simrun/posterior.h>

typedef struct {
    real mean[D];
    real sd[D] LOWER(0);
    real rho BETWEEN(-1, 1);
} Data;

typedef struct {
    real x[D];
} Params;

real log_prior(shared const Params *p, global const Data *d) {
    real unexplained = sqrt(1 - d->rho * d->rho);
    real lp = normal_lpdf(p->x[0], d->mean[0], d->sd[0]);
    for (int i = 1; i < D; i++) {
        real slope = d->rho * d->sd[i] / d->sd[i - 1];
        real expected = d->mean[i] + slope * (p->x[i - 1] - d->mean[i - 1]);
        lp += normal_lpdf(p->x[i], expected, unexplained * d->sd[i]);
    }
    return lp;
}
