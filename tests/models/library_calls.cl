// The library's longer functions and the marks of whole arrays, for the tests of each layout.
#include <simrun/posterior.h>

typedef struct {
    real x[N], low[G], time[T];
    int group[N] CATEGORY(G) MISSING, grade[N] MISSING, counts[N][3];
} Data;

typedef struct {
    real effect[G] SUM_TO_ZERO, shape[G] LOWER(d->low), direction[2] UNIT_VECTOR;
    real factor[2][2] CHOLESKY_COV, cut[2] ORDERED, shares[3] SIMPLEX, moves[2][2] SIMPLEX;
    real amount DERIVED;
} Params;

#define OBSERVATIONS N

void decay(real *rate, real t, const real *y, shared const Params *p) {
    rate[0] = -square(p->direction[0]) * y[0] + p->cut[0];
}

void derive(shared Params *p, global const Data *d) {
    p->amount = sd(p->effect, G) + max_array(p->shape, G);
}

real log_prior(shared const Params *p, global const Data *d) {
    real log_omegas[2][T], covariance[2][2];
    for (int t = 0; t < T; t++)
        for (int k = 0; k < 2; k++)
            log_omegas[k][t] = normal_lpdf(d->time[t], p->cut[k], 3);
    gp_matern32_cov(covariance, p->factor, 2, p->shape[0], 2, 2);
    return hmm_marginal(log_omegas, p->moves, p->moves[0], 2, T) - sum(p->shape, G) +
           multi_student_t_lpdf(p->cut, 4, p->direction, covariance, 2);
}

real log_likelihood(shared const Params *p, global const Data *d, int i) {
    if (is_missing(d->group[i]) || is_missing(d->grade[i]))
        return multinomial_lpmf(d->counts[i], p->shares, 3);
    real y[1] = {p->effect[d->group[i]]};
    ode_solve(decay, y, 1, 0, d->x[i], p);
    return ordered_probit_lpmf(d->grade[i], y[0], p->cut, 2) +
           gamma_lccdf(d->x[i], p->shape[d->group[i]], p->amount);
}
