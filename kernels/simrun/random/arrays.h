// Random draws that read or write arrays.
#ifndef SIMRUN_RANDOM_ARRAYS_H
#define SIMRUN_RANDOM_ARRAYS_H

#include <simrun/densities/multivariate.h>
#include <simrun/random/reals.h>

SIMRUN_INLINE void simrun_scale(simrun_array out, int start, int end, real factor) {
    for (int i = start; i < end; i++)
        simrun_set(out, i, factor * simrun_get(out, i));
}

SIMRUN_INLINE void simrun_fill_with_stand_in(const Rng *rng, simrun_array out, int n) {
    for (int i = 0; i < n; i++)
        simrun_set(out, i, simrun_real_stand_in(rng));
}

// Categories are weighed in whole numbers, whose sums are exact, so a rare one keeps its chance
// wherever it stands. `weight` is at most about 1.
SIMRUN_INLINE long simrun_whole_weight(real weight, int n) {
    return (long)(weight * ((real)0x1p62 / n));
}

// Uniform on 0 to total - 1.
SIMRUN_INLINE long simrun_rng_below(Rng *rng, long total) {
    uint2 words = simrun_two_words(rng);
#if SIMRUN_SOBOL_DIMENSIONS
    real unused;
    words.x = simrun_leading_word(rng, &unused);
#endif
    ulong bits = (ulong)words.x << 32 | words.y;
    return mul_hi(SIMRUN_MIRROR(rng, bits, ~bits), (ulong)total);
}

SIMRUN_SIGNATURE(int rng_categorical(Rng *rng, const real theta[n], int n));
#define rng_categorical(rng, theta, n) simrun_rng_categorical(rng, SIMRUN_ARRAY(theta), n)

SIMRUN_INLINE int simrun_rng_categorical(Rng *rng, simrun_array theta, int n) {
    real least = INFINITY;
    for (int i = 0; i < n; i++)
        least = simrun_get(theta, i) < least ? simrun_get(theta, i) : least;
    if (!simrun_admit(rng, simrun_is_simplex(theta, n), n, simrun_sum(theta, n), least))
        return simrun_count_stand_in(rng, max(n - 1, 1));
    long total = 0;
    for (int i = 0; i < n; i++)
        total += simrun_whole_weight(simrun_get(theta, i), n);
    long left = simrun_rng_below(rng, total);
    int category = 0;
    for (int i = 0; i < n - 1; i++) {
        left -= simrun_whole_weight(simrun_get(theta, i), n);
        category += left >= 0;
    }
    return category;
}

SIMRUN_SIGNATURE(int rng_categorical_logit(Rng *rng, const real beta[n], int n));
#define rng_categorical_logit(rng, beta, n) simrun_rng_categorical_logit(rng, SIMRUN_ARRAY(beta), n)

SIMRUN_INLINE long simrun_logit_weight(real beta, real largest, int n) {
    return simrun_whole_weight(SIMRUN_QUICK_EXP(simrun_lag(beta, (simrun_exp_sum){largest})), n);
}

SIMRUN_INLINE int simrun_rng_categorical_logit(Rng *rng, simrun_array beta, int n) {
    real largest = -INFINITY;
    for (int i = 0; i < n; i++) {
        real x = simrun_get(beta, i);
        largest = x > largest || x != x ? x : largest;
    }
    if (!simrun_admit(rng, largest > -INFINITY, n, largest, 0))
        return simrun_count_stand_in(rng, max(n - 1, 1));
    long total = 0;
    for (int i = 0; i < n; i++)
        total += simrun_logit_weight(simrun_get(beta, i), largest, n);
    long left = simrun_rng_below(rng, total);
    int category = 0;
    for (int i = 0; i < n - 1; i++) {
        left -= simrun_logit_weight(simrun_get(beta, i), largest, n);
        category += left >= 0;
    }
    return category;
}

SIMRUN_SIGNATURE(void rng_dirichlet(Rng *rng, real out[n], const real alpha[n], int n));
#define rng_dirichlet(rng, out, alpha, n) \
    simrun_rng_dirichlet(rng, SIMRUN_WRITABLE(out), SIMRUN_ARRAY(alpha), n)

// Gamma draws over their sum. They are stored relative to the largest scale so far.
SIMRUN_INLINE void simrun_rng_dirichlet(Rng *rng, simrun_array out, simrun_array alpha, int n) {
    rng->is_invalid = false;
    for (int i = 0; i < n; i++)
        if (!simrun_admit(rng, simrun_is_positive(simrun_get(alpha, i)), i, simrun_get(alpha, i),
                          0)) {
            simrun_fill_with_stand_in(rng, out, n);
            return;
        }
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

SIMRUN_INLINE void simrun_rng_about(Rng *rng, simrun_array out, simrun_array mu,
                                    simrun_array factor, int n) {
    for (int i = 0; i < n; i++)
        simrun_set(out, i, simrun_get(mu, i));
    for (int j = 0; j < n; j++) {
        real z = rng_normal(rng);
        for (int i = j; i < n; i++)
            simrun_add(out, i, simrun_get(factor, i * n + j) * z);
    }
}

SIMRUN_INLINE void simrun_rng_multi_normal(Rng *rng, simrun_array out, simrun_array mu,
                                           simrun_array factor, int n) {
    simrun_rng_about(rng, out, mu, factor, n);
    rng->is_invalid = false;
    for (int i = 0; i < n; i++) {
        real diagonal = simrun_get(factor, i * n + i);
        bool is_valid = simrun_can_locate(simrun_get(out, i), diagonal);
        if (!simrun_admit(rng, is_valid, i, simrun_get(mu, i), diagonal)) {
            simrun_fill_with_stand_in(rng, out, n);
            return;
        }
    }
}

SIMRUN_SIGNATURE(void rng_lkj_corr_cholesky(Rng *rng, real out[n * n], real eta, int n));
#define rng_lkj_corr_cholesky(rng, out, eta, n) simrun_rng_lkj(rng, SIMRUN_WRITABLE(out), eta, n)

// Row i is i normal draws and the root of a chi-square draw, scaled to length 1.
SIMRUN_INLINE void simrun_rng_lkj(Rng *rng, simrun_array out, real eta, int n) {
    if (!simrun_admit(rng, simrun_is_positive(eta), eta, 0, 0)) {
        simrun_fill_with_stand_in(rng, out, n * n);
        return;
    }
    for (int i = 0; i < n * n; i++)
        simrun_set(out, i, 0);
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < i; j++)
            simrun_set(out, i * n + j, rng_normal(rng));
        simrun_set(out, i * n + i,
                   i ? sqrt(2 * simrun_rng_gamma(rng, simrun_lkj_shape(eta, n, i))) : 1);
        simrun_scale(out, i * n, i * n + i + 1, 1 / sqrt(simrun_row_product(out, n, i, i, i + 1)));
    }
}

#endif
