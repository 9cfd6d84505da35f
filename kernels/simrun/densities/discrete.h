// Log probabilities of counts. Outside the support the partials are 0, except in
// bernoulli_logit_lpmf, where the test would cost time.
#ifndef SIMRUN_DISCRETE_H
#define SIMRUN_DISCRETE_H

#include <simrun/math/gamma.h>
#include <simrun/math/special.h>

SIMRUN_INLINE real bernoulli_logit_lpmf_partials(int y, real alpha, real *d_alpha) {
    // Flipping a sign bit costs a GPU less than keeping a condition for each of many observations.
    simrun_bits sign = SIMRUN_BITS_OF((real)-0.0), flip = (simrun_bits)y << (8 * sizeof(real) - 1);
    real miss, value = -log1p_exp_partials(SIMRUN_REAL_OF(SIMRUN_BITS_OF(alpha) ^ flip), &miss);
    *d_alpha = SIMRUN_REAL_OF(SIMRUN_BITS_OF(miss) ^ flip ^ sign);
    return value - ((uint)y > 1 ? INFINITY : 0);
}

SIMRUN_INLINE real bernoulli_logit_lpmf(int y, real alpha) {
    real unused;
    return bernoulli_logit_lpmf_partials(y, alpha, &unused);
}

SIMRUN_INLINE real bernoulli_lpmf_partials(int y, real theta, real *d_theta) {
    *d_theta = 0;
    if (!simrun_is_probability(theta))
        return NAN;
    if ((uint)y > 1 || theta == 1 - y)
        return -INFINITY;
    *d_theta = 1 / (y ? theta : theta - 1);
    return y ? simrun_log(theta) : simrun_log1p(-theta);
}

SIMRUN_INLINE real bernoulli_lpmf(int y, real theta) {
    real unused;
    return bernoulli_lpmf_partials(y, theta, &unused);
}

// For 0 <= y <= n, from the logarithms of p and q = 1 - p and from excess = n p - y.
SIMRUN_INLINE real simrun_binomial_term(int y, int n, real excess, real log_p, real log_q) {
    real hit_ratio = log_p + simrun_log((real)n / y),
         miss_ratio = log_q + simrun_log((real)n / (n - y));
    real rests = simrun_log_factorial_rest(n) - simrun_log_factorial_rest(y) -
                 simrun_log_factorial_rest(n - y);
    return rests - simrun_deviance(y, excess, &hit_ratio) -
           simrun_deviance(n - y, -excess, &miss_ratio);
}

SIMRUN_INLINE real binomial_lpmf_partials(int y, int n, real theta, real *d_theta) {
    *d_theta = 0;
    if (n < 0 || !simrun_is_probability(theta))
        return NAN;
    if (y < 0 || y > n || (theta == 0 && y > 0) || (theta == 1 && y < n))
        return -INFINITY;
    *d_theta = simrun_over(y, theta) - simrun_over(n - y, 1 - theta);
    real excess = theta * (n - y) - (1 - theta) * y;
    return simrun_binomial_term(y, n, excess, simrun_log(theta), simrun_log1p(-theta));
}

SIMRUN_INLINE real binomial_lpmf(int y, int n, real theta) {
    real unused;
    return binomial_lpmf_partials(y, n, theta, &unused);
}

SIMRUN_INLINE real binomial_logit_lpmf_partials(int y, int n, real alpha, real *d_alpha) {
    *d_alpha = 0;
    if (n < 0 || alpha != alpha)
        return NAN;
    if (y < 0 || y > n)
        return -INFINITY;
    real p, q, log_p = -log1p_exp_partials(-alpha, &q), log_q = -log1p_exp_partials(alpha, &p);
    real excess = p * (n - y) - q * y;
    *d_alpha = -excess;
    return simrun_binomial_term(y, n, excess, log_p, log_q);
}

SIMRUN_INLINE real binomial_logit_lpmf(int y, int n, real alpha) {
    real unused;
    return binomial_logit_lpmf_partials(y, n, alpha, &unused);
}

SIMRUN_INLINE real simrun_poisson_term(int y, real lambda, real log_lambda) {
    real log_ratio = log_lambda - simrun_log(y);
    return -simrun_deviance(y, lambda - y, &log_ratio) - simrun_log_factorial_rest(y);
}

SIMRUN_INLINE real poisson_lpmf_partials(int y, real lambda, real *d_lambda) {
    *d_lambda = 0;
    if (!(lambda >= 0))
        return NAN;
    if (y < 0 || (lambda == 0 && y > 0))
        return -INFINITY;
    *d_lambda = y == 0 ? -1 : (y - lambda) / lambda;
    return simrun_poisson_term(y, lambda, simrun_log(lambda));
}

SIMRUN_INLINE real poisson_lpmf(int y, real lambda) {
    real unused;
    return poisson_lpmf_partials(y, lambda, &unused);
}

SIMRUN_INLINE real poisson_log_lpmf_partials(int y, real alpha, real *d_alpha) {
    *d_alpha = 0;
    if (alpha != alpha)
        return NAN;
    if (y < 0)
        return -INFINITY;
    real lambda = simrun_exp(alpha);
    *d_alpha = y - lambda;
    return simrun_poisson_term(y, lambda, alpha);
}

SIMRUN_INLINE real poisson_log_lpmf(int y, real alpha) {
    real unused;
    return poisson_log_lpmf_partials(y, alpha, &unused);
}

// phi / (y + phi) times the binomial probability of y in y + phi trials, at odds of mu to phi.
// The mean may have overflowed where its logarithm has not.
SIMRUN_INLINE real simrun_neg_binomial_term(int y, real mu, real log_mu, real phi, real *d_log_mu,
                                            real *d_phi) {
    bool overflowed = mu == INFINITY;
    real trials = y + phi, excess = overflowed ? phi : phi * ((mu - y) / (mu + phi));
    real log_common = simrun_log(overflowed ? trials : trials / (mu + phi));
    real hit_ratio = log_common - simrun_log(y) + (overflowed ? 0 : log_mu);
    real miss_ratio = log_common - (overflowed ? log_mu : 0);
    real hits = simrun_deviance(y, excess, &hit_ratio),
         misses = simrun_deviance(phi, -excess, &miss_ratio);
    real trials_slope, phi_slope;
    real errors =
        simrun_stirling_error(trials, &trials_slope) - simrun_stirling_error(phi, &phi_slope);
    *d_log_mu = -excess;
    *d_phi = trials_slope - phi_slope + (0.5 * y / trials - misses) / phi;
    return errors - 0.5 * simrun_log1p(y / phi) - simrun_log_factorial_rest(y) - hits - misses;
}

SIMRUN_INLINE real neg_binomial_2_lpmf_partials(int y, real mu, real phi, real *d_mu, real *d_phi) {
    *d_mu = *d_phi = 0;
    if (!(mu >= 0) || !simrun_is_positive(phi))
        return NAN;
    if (y < 0 || (mu == 0 && y > 0))
        return -INFINITY;
    real d_log_mu, value = simrun_neg_binomial_term(y, mu, simrun_log(mu), phi, &d_log_mu, d_phi);
    *d_mu = y == 0 ? -phi / (mu + phi) : d_log_mu / mu;
    return value;
}

SIMRUN_INLINE real neg_binomial_2_lpmf(int y, real mu, real phi) {
    real unused;
    return neg_binomial_2_lpmf_partials(y, mu, phi, &unused, &unused);
}

SIMRUN_INLINE real neg_binomial_2_log_lpmf_partials(int y, real eta, real phi, real *d_eta,
                                                    real *d_phi) {
    *d_eta = *d_phi = 0;
    if (eta != eta || !simrun_is_positive(phi))
        return NAN;
    if (y < 0)
        return -INFINITY;
    return simrun_neg_binomial_term(y, simrun_exp(eta), eta, phi, d_eta, d_phi);
}

SIMRUN_INLINE real neg_binomial_2_log_lpmf(int y, real eta, real phi) {
    real unused;
    return neg_binomial_2_log_lpmf_partials(y, eta, phi, &unused, &unused);
}

#endif
