// Random draws that read or write arrays. Invalid parameters give a category of -1, or fill the
// output with NaN.
#ifndef SIMRUN_RANDOM_ARRAYS_H
#define SIMRUN_RANDOM_ARRAYS_H

#include <simrun/densities/multivariate.h>
#include <simrun/random/reals.h>

SIMRUN_INLINE void simrun_scale(simrun_array out, int start, int end, real factor) {
    for (int i = start; i < end; i++)
        simrun_set(out, i, factor * simrun_get(out, i));
}

SIMRUN_SIGNATURE(int rng_categorical(Rng *rng, const real theta[n], int n));
#define rng_categorical(rng, theta, n) simrun_rng_categorical(rng, SIMRUN_ARRAY(theta), n)

// Should rounding leave something over, the last category that is possible takes it.
SIMRUN_INLINE int simrun_rng_categorical(Rng *rng, simrun_array theta, int n) {
    real left = rng_uniform(rng) * simrun_sum(theta, n);
    int category = -1;
    for (int i = 0; i < n; i++) {
        category = left > 0 && simrun_get(theta, i) > 0 ? i : category;
        left -= simrun_get(theta, i);
    }
    return simrun_is_simplex(theta, n) ? category : -1;
}

SIMRUN_SIGNATURE(int rng_categorical_logit(Rng *rng, const real beta[n], int n));
#define rng_categorical_logit(rng, beta, n) simrun_rng_categorical_logit(rng, SIMRUN_ARRAY(beta), n)

SIMRUN_INLINE int simrun_rng_categorical_logit(Rng *rng, simrun_array beta, int n) {
    simrun_exp_sum sum = simrun_sum_exp(beta, n);
    real left = rng_uniform(rng);
    int category = -1;
    for (int i = 0; i < n; i++) {
        real share = simrun_share(simrun_get(beta, i), sum);
        category = left > 0 && share > 0 ? i : category;
        left -= share;
    }
    return simrun_has_shares(sum) ? category : -1;
}

SIMRUN_SIGNATURE(void rng_dirichlet(Rng *rng, real out[n], const real alpha[n], int n));
#define rng_dirichlet(rng, out, alpha, n) \
    simrun_rng_dirichlet(rng, SIMRUN_WRITABLE(out), SIMRUN_ARRAY(alpha), n)

// Gamma draws over their sum. They are stored relative to the largest scale so far.
SIMRUN_INLINE void simrun_rng_dirichlet(Rng *rng, simrun_array out, simrun_array alpha, int n) {
    real largest = -INFINITY;
    for (int i = 0; i < n; i++) {
        real log_scale, draw = simrun_rng_scaled_gamma(rng, simrun_get(alpha, i), &log_scale);
        if (log_scale > largest) {
            simrun_scale(out, 0, i, simrun_exp(largest - log_scale));
            largest = log_scale;
        }
        simrun_set(out, i, draw * simrun_exp(log_scale - largest));
    }
    real total = simrun_sum(out, n);
    for (int i = 0; i < n; i++) // a reciprocal could carry an element past 1
        simrun_set(out, i, simrun_get(out, i) / total);
}

SIMRUN_SIGNATURE(void rng_multi_normal_cholesky(Rng *rng, real out[n], const real mu[n],
                                                const real factor[n * n], int n));
#define rng_multi_normal_cholesky(rng, out, mu, factor, n) \
    simrun_rng_multi_normal(rng, SIMRUN_WRITABLE(out), SIMRUN_ARRAY(mu), SIMRUN_ARRAY(factor), n)

SIMRUN_INLINE void simrun_rng_multi_normal(Rng *rng, simrun_array out, simrun_array mu,
                                           simrun_array factor, int n) {
    bool valid = simrun_all_positive(factor, n, n + 1);
    for (int i = 0; i < n; i++)
        simrun_set(out, i, valid ? simrun_get(mu, i) : NAN);
    for (int j = 0; j < n; j++) {
        real z = rng_normal(rng);
        for (int i = j; i < n; i++)
            simrun_add(out, i, simrun_get(factor, i * n + j) * z);
    }
}

SIMRUN_SIGNATURE(void rng_lkj_corr_cholesky(Rng *rng, real out[n * n], real eta, int n));
#define rng_lkj_corr_cholesky(rng, out, eta, n) simrun_rng_lkj(rng, SIMRUN_WRITABLE(out), eta, n)

// Row i is i normal draws and the root of a chi-square draw, scaled to length 1.
SIMRUN_INLINE void simrun_rng_lkj(Rng *rng, simrun_array out, real eta, int n) {
    bool valid = simrun_is_positive(eta);
    for (int i = 0; i < n * n; i++)
        simrun_set(out, i, valid ? 0 : NAN);
    for (int i = 0; valid && i < n; i++) {
        for (int j = 0; j < i; j++)
            simrun_set(out, i * n + j, rng_normal(rng));
        simrun_set(out, i * n + i, i ? sqrt(rng_gamma(rng, simrun_lkj_shape(eta, n, i), 0.5)) : 1);
        simrun_scale(out, i * n, i * n + i + 1, 1 / sqrt(simrun_row_product(out, n, i, i, i + 1)));
    }
}

#endif
