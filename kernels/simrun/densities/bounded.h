// Log densities on the positive numbers or an interval. Outside the support the partials are 0,
// so that a mixture can give such a component no weight.
#ifndef SIMRUN_BOUNDED_H
#define SIMRUN_BOUNDED_H

#include <simrun/densities/continuous.h>

SIMRUN_INLINE real uniform_lpdf_partials(real y, real alpha, real beta, real *d_y, real *d_alpha,
                                         real *d_beta) {
    *d_y = *d_alpha = *d_beta = 0;
    if (!simrun_is_positive(beta - alpha) || y != y)
        return NAN;
    if (y < alpha || y > beta)
        return -INFINITY;
    *d_alpha = 1 / (beta - alpha);
    *d_beta = -*d_alpha;
    return -simrun_log(beta - alpha);
}

SIMRUN_INLINE real uniform_lpdf(real y, real alpha, real beta) {
    real unused;
    return uniform_lpdf_partials(y, alpha, beta, &unused, &unused, &unused);
}

SIMRUN_INLINE real lognormal_lpdf_partials(real y, real mu, real sigma, real *d_y, real *d_mu,
                                           real *d_sigma) {
    *d_y = *d_mu = *d_sigma = 0;
    if (!(sigma > 0) || mu != mu)
        return NAN;
    if (y <= 0)
        return -INFINITY;
    real log_y = simrun_log(y), d_log_y;
    real value = normal_lpdf_partials(log_y, mu, sigma, &d_log_y, d_mu, d_sigma);
    *d_y = (d_log_y - 1) / y;
    return value - log_y;
}

SIMRUN_INLINE real lognormal_lpdf(real y, real mu, real sigma) {
    real unused;
    return lognormal_lpdf_partials(y, mu, sigma, &unused, &unused, &unused);
}

SIMRUN_INLINE real exponential_lpdf_partials(real y, real beta, real *d_y, real *d_beta) {
    *d_y = *d_beta = 0;
    if (!simrun_is_positive(beta))
        return NAN;
    if (y < 0)
        return -INFINITY;
    *d_y = -beta;
    *d_beta = 1 / beta - y;
    return simrun_log(beta) - beta * y;
}

SIMRUN_INLINE real exponential_lpdf(real y, real beta) {
    real unused;
    return exponential_lpdf_partials(y, beta, &unused, &unused);
}

// log(m^alpha exp(-m) / Gamma(alpha)), from excess = m - alpha and log m.
SIMRUN_INLINE real simrun_gamma_kernel(real alpha, real excess, real log_m, real *d_alpha) {
    real log_ratio = log_m - simrun_log(alpha), slope;
    real value = -simrun_deviance(alpha, excess, &log_ratio) - simrun_log_gamma_rest(alpha, &slope);
    *d_alpha = log_ratio - slope;
    return value;
}

// The gamma log density for finite y >= 0, given excess = beta y - alpha.
SIMRUN_INLINE real simrun_gamma_term(real y, real alpha, real beta, real excess, real *d_alpha) {
    real log_y = simrun_log(y), log_beta = simrun_log(beta);
    real value = simrun_gamma_kernel(alpha, excess, log_beta + log_y, d_alpha) - log_y;
    return y == 0 ? simrun_times(alpha - 1, log_y) + log_beta : value;
}

// Whether a density of the form y^(alpha - 1) times something that vanishes at infinity is 0.
SIMRUN_INLINE bool simrun_power_vanishes(real y, real alpha) {
    return y < 0 || y == INFINITY || (y == 0 && alpha > 1);
}

SIMRUN_INLINE real gamma_lpdf_partials(real y, real alpha, real beta, real *d_y, real *d_alpha,
                                       real *d_beta) {
    *d_y = *d_alpha = *d_beta = 0;
    if (!simrun_is_positive(alpha) || !simrun_is_positive(beta))
        return NAN;
    if (simrun_power_vanishes(y, alpha))
        return -INFINITY;
    real excess = beta * y - alpha;
    *d_y = simrun_over(alpha - 1, y) - beta;
    *d_beta = -excess / beta;
    return simrun_gamma_term(y, alpha, beta, excess, d_alpha);
}

SIMRUN_INLINE real gamma_lpdf(real y, real alpha, real beta) {
    real unused;
    return gamma_lpdf_partials(y, alpha, beta, &unused, &unused, &unused);
}

SIMRUN_INLINE real inv_gamma_lpdf_partials(real y, real alpha, real beta, real *d_y, real *d_alpha,
                                           real *d_beta) {
    *d_y = *d_alpha = *d_beta = 0;
    if (!simrun_is_positive(alpha) || !simrun_is_positive(beta))
        return NAN;
    if (y <= 0)
        return -INFINITY;
    real excess = beta / y - alpha, log_y = simrun_log(y);
    *d_y = (excess - 1) / y;
    *d_beta = -excess / beta;
    return simrun_gamma_kernel(alpha, excess, simrun_log(beta) - log_y, d_alpha) - log_y;
}

SIMRUN_INLINE real inv_gamma_lpdf(real y, real alpha, real beta) {
    real unused;
    return inv_gamma_lpdf_partials(y, alpha, beta, &unused, &unused, &unused);
}

// Two gamma densities of rate alpha + beta, given that their values add up to 1.
SIMRUN_INLINE real beta_lpdf_partials(real y, real alpha, real beta, real *d_y, real *d_alpha,
                                      real *d_beta) {
    *d_y = *d_alpha = *d_beta = 0;
    if (!simrun_is_positive(alpha) || !simrun_is_positive(beta))
        return NAN;
    if (simrun_power_vanishes(y, alpha) || simrun_power_vanishes(1 - y, beta))
        return -INFINITY;
    real total = alpha + beta, excess = y * beta - (1 - y) * alpha, slope;
    real value = simrun_gamma_term(y, alpha, total, excess, d_alpha);
    value += simrun_gamma_term(1 - y, beta, total, -excess, d_beta);
    value += simrun_log_gamma_rest(total, &slope);
    *d_y = simrun_over(alpha - 1, y) - simrun_over(beta - 1, 1 - y);
    *d_alpha += slope;
    *d_beta += slope;
    return value;
}

SIMRUN_INLINE real beta_lpdf(real y, real alpha, real beta) {
    real unused;
    return beta_lpdf_partials(y, alpha, beta, &unused, &unused, &unused);
}

SIMRUN_INLINE real weibull_lpdf_partials(real y, real alpha, real sigma, real *d_y, real *d_alpha,
                                         real *d_sigma) {
    *d_y = *d_alpha = *d_sigma = 0;
    if (!simrun_is_positive(alpha) || !simrun_is_positive(sigma))
        return NAN;
    if (simrun_power_vanishes(y, alpha))
        return -INFINITY;
    real log_ratio = simrun_log(y / sigma), power = simrun_exp(alpha * log_ratio);
    *d_y = y == 0 && alpha == 1 ? -1 / sigma : (alpha - 1 - alpha * power) / y;
    *d_alpha = 1 / alpha + log_ratio * (1 - power);
    *d_sigma = alpha * (power - 1) / sigma;
    real value = simrun_log(alpha) - simrun_log(sigma) + simrun_times(alpha - 1, log_ratio);
    return power == INFINITY ? -INFINITY : value - power;
}

SIMRUN_INLINE real weibull_lpdf(real y, real alpha, real sigma) {
    real unused;
    return weibull_lpdf_partials(y, alpha, sigma, &unused, &unused, &unused);
}

#endif
