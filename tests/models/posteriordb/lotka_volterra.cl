// Hares and lynxes, counted by their pelts.
#include <simrun/posterior.h>

#define STEPS_A_YEAR 5

typedef struct {
    real ts[N];
    real y_init[2] LOWER(0);
    real y[N][2] LOWER(0);
} Data;

typedef struct {
    real theta[4] LOWER(0);
    real z_init[2] LOWER(0);
    real sigma[2] LOWER(0);
} Params;

#define OBSERVATIONS 1

void predation(real *rate, real t, const real *z, shared const Params *p) {
    rate[0] = (p->theta[0] - p->theta[1] * z[1]) * z[0];
    rate[1] = (p->theta[3] * z[0] - p->theta[2]) * z[1];
}

real log_prior(shared const Params *p, global const Data *d) {
    real lp = 0;
    for (int k = 0; k < 2; k++) {
        lp += normal_lpdf(p->theta[2 * k], 1, 0.5) + normal_lpdf(p->theta[2 * k + 1], 0.05, 0.05);
        lp += lognormal_lpdf(p->sigma[k], -1, 1) + lognormal_lpdf(p->z_init[k], log(10), 1);
    }
    return lp;
}

real log_likelihood(shared const Params *p, global const Data *d, int i) {
    real z[2] = {p->z_init[0], p->z_init[1]};
    real lp = 0;
    for (int k = 0; k < 2; k++)
        lp += lognormal_lpdf(d->y_init[k], log(z[k]), p->sigma[k]);
    for (int n = 0; n < N; n++) {
        ode_rk4(predation, z, 2, n == 0 ? 0 : d->ts[n - 1], d->ts[n], STEPS_A_YEAR, p);
        for (int k = 0; k < 2; k++)
            lp += lognormal_lpdf(d->y[n][k], log(z[k]), p->sigma[k]);
    }
    return lp;
}
