// Every constraint, each under a density with known moments, and a normal mean with data.
#include <simrun/posterior.h>

typedef struct {
    real y[N];
    real top DEFAULT(5);
} Data;

typedef struct {
    real mu;
    real above LOWER(1);
    real below UPPER(-1);
    real between BETWEEN(2, d->top);
    real a BETWEEN(0, 1);
    real b BETWEEN(0, 1 - p->a);
    real c LOWER(p->a);
    real sorted[3] ORDERED;
    real rising[2] POSITIVE_ORDERED;
    real shares[2][3] SIMPLEX;
    real factor[3][3] CHOLESKY_CORR;
    real correlations[3] DERIVED;
} Params;

#define OBSERVATIONS N

void derive(shared Params *p, global const Data *d) {
    p->correlations[0] = p->factor[1][0];
    p->correlations[1] = p->factor[2][0];
    p->correlations[2] = p->factor[1][0] * p->factor[2][0] + p->factor[1][1] * p->factor[2][1];
}

real log_prior(shared const Params *p, global const Data *d) {
    real lp = -0.5 * p->mu * p->mu;
    lp += 2 * log(p->above - 1) - 2 * p->above;               // 1 + Gamma(3, 2)
    lp += 2 * p->below;                                       // -1 - Exponential(2)
    lp += log(p->between - 2) + 2 * log(d->top - p->between); // 2 + 3 Beta(2, 3)
    lp += p->a - p->c;                                        // a + Exponential(1)
    lp += -p->rising[0] - p->rising[1];                       // sorted exponentials
    lp += log(p->shares[0][0]) + 2 * log(p->shares[0][1]) + 4 * log(p->shares[0][2]);
    lp += 3 * log(p->factor[1][1]) + 2 * log(p->factor[2][2]); // LKJ(2)
    for (int k = 0; k < 3; k++)
        lp -= 0.5 * p->sorted[k] * p->sorted[k];
    return lp;
}

real log_likelihood(shared const Params *p, global const Data *d, int i) {
    return normal_lpdf(d->y[i], p->mu, 2);
}
