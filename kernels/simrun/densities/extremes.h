// The distributions of extreme values: Gumbel's and Pareto's.
#ifndef SIMRUN_EXTREMES_H
#define SIMRUN_EXTREMES_H

#include <simrun/random/reals.h>
#include <simrun/tails/tail.h>

SIMRUN_INLINE real gumbel_lpdf_partials(real y, real mu, real beta, real *d_y, real *d_mu,
                                        real *d_beta) {
    real inverse = 1 / beta, z = (y - mu) * inverse, hazard = simrun_exp(-z);
    *d_mu = (1 - hazard) * inverse;
    *d_y = -*d_mu;
    *d_beta = *d_mu * z - inverse;
    real value = hazard == INFINITY ? -INFINITY : -z - hazard - simrun_log(beta);
    return beta > 0 ? value : NAN;
}

SIMRUN_INLINE real gumbel_lpdf(real y, real mu, real beta) {
    real unused;
    return gumbel_lpdf_partials(y, mu, beta, &unused, &unused, &unused);
}

SIMRUN_INLINE simrun_tail simrun_gumbel_tail(real y, real mu, real beta, bool is_upper) {
    real z = (y - mu) / beta, slope,
         value = simrun_hazard_tail(simrun_exp(-z), -z, !is_upper, &slope);
    return simrun_located_tail(value, -slope, z, beta, is_upper);
}
SIMRUN_TAILS(gumbel, (real y, real mu, real beta), (y, mu, beta), 3, 3)

SIMRUN_INLINE real rng_gumbel(Rng *rng, real mu, real beta) {
    return simrun_locate_draw(rng, -simrun_log(simrun_rng_exponential(rng)), mu, beta);
}

SIMRUN_INLINE real pareto_lpdf_partials(real y, real y_min, real alpha, real *d_y, real *d_y_min,
                                        real *d_alpha) {
    *d_y = *d_y_min = *d_alpha = 0;
    if (!simrun_is_positive(y_min) || !simrun_is_positive(alpha))
        return NAN;
    if (y < y_min || y == INFINITY)
        return -INFINITY;
    real log_ratio = simrun_log1p((y - y_min) / y_min);
    *d_y = -(alpha + 1) / y;
    *d_y_min = alpha / y_min;
    *d_alpha = 1 / alpha - log_ratio;
    return simrun_log(alpha / y) - alpha * log_ratio;
}

SIMRUN_INLINE real pareto_lpdf(real y, real y_min, real alpha) {
    real unused;
    return pareto_lpdf_partials(y, y_min, alpha, &unused, &unused, &unused);
}

SIMRUN_INLINE simrun_tail simrun_pareto_tail(real y, real y_min, real alpha, bool is_upper) {
    if (!simrun_is_positive(y_min) || !simrun_is_positive(alpha) || y != y)
        return simrun_invalid_tail();
    if (y <= y_min || y == INFINITY)
        return simrun_tail_beyond(y > y_min, is_upper);
    real log_ratio = simrun_log1p((y - y_min) / y_min), slope;
    real value = simrun_hazard_tail(alpha * log_ratio, simrun_log(alpha) + simrun_log(log_ratio),
                                    is_upper, &slope);
    return (simrun_tail){value, {slope / log_ratio / y, -slope / log_ratio / y_min, slope / alpha}};
}
SIMRUN_TAILS(pareto, (real y, real y_min, real alpha), (y, y_min, alpha), 3, 3)

SIMRUN_INLINE real rng_pareto(Rng *rng, real y_min, real alpha) {
    real draw = y_min * simrun_exp(simrun_rng_exponential(rng) / alpha);
    bool is_valid = simrun_is_positive(y_min) && simrun_is_positive(alpha);
    return simrun_real_if(rng, is_valid, draw, y_min, alpha, 0);
}

#endif
