// Probabilities over n categories, counted from 0, and their logarithms.
#ifndef SIMRUN_CATEGORICAL_H
#define SIMRUN_CATEGORICAL_H

#include <simrun/math/elementary.h>
#include <simrun/math/linear_algebra.h>

// Whether a sum of n terms is 1, allowing for rounding and for numbers typed to five places.
SIMRUN_INLINE bool simrun_is_one(real sum, int n) {
    return simrun_abs(sum - 1) <= 1e-4 + n * REAL_EPSILON;
}

SIMRUN_INLINE real simrun_sum(simrun_array x, int n) {
    real sum = 0;
    for (int i = 0; i < n; i++)
        sum += simrun_get(x, i);
    return sum;
}

SIMRUN_INLINE bool simrun_is_simplex(simrun_array theta, int n) {
    bool negative = false;
    for (int i = 0; i < n; i++)
        negative |= simrun_get(theta, i) < 0;
    return !negative && simrun_is_one(simrun_sum(theta, n), n);
}

// The sum of exp(x[i]) is exp(largest) times total.
typedef struct {
    real largest, total;
} simrun_exp_sum;

// x - largest, which is 0 for equal infinities too.
SIMRUN_INLINE real simrun_lag(real x, simrun_exp_sum sum) {
    return x == sum.largest ? 0 : x - sum.largest;
}

SIMRUN_INLINE simrun_exp_sum simrun_sum_exp(simrun_array x, int n) {
    simrun_exp_sum sum = {-INFINITY, 0};
    for (int i = 0; i < n; i++)
        sum.largest = simrun_get(x, i) > sum.largest ? simrun_get(x, i) : sum.largest;
    for (int i = 0; i < n; i++)
        sum.total += SIMRUN_QUICK_EXP(simrun_lag(simrun_get(x, i), sum));
    return sum;
}

// Whether the logits give any category a probability.
SIMRUN_INLINE bool simrun_has_shares(simrun_exp_sum sum) {
    return sum.largest > -INFINITY && sum.total > 0;
}

// exp(x) as a share of the sum.
SIMRUN_INLINE real simrun_share(real x, simrun_exp_sum sum) {
    return SIMRUN_QUICK_EXP(simrun_lag(x, sum)) * (1 / sum.total);
}

SIMRUN_SIGNATURE(real log_sum_exp_array(const real x[n], int n));
#define log_sum_exp_array(x, n) simrun_log_sum_exp(SIMRUN_ARRAY(x), n)
#define log_sum_exp_array_adjoint(x, n, d_x, seed) \
    simrun_log_sum_exp_adjoint(SIMRUN_ARRAY(x), n, SIMRUN_ARRAY(d_x), seed)

SIMRUN_INLINE real simrun_log_sum_exp(simrun_array x, int n) {
    simrun_exp_sum sum = simrun_sum_exp(x, n);
    return sum.largest + simrun_log(sum.total);
}

SIMRUN_INLINE void simrun_log_sum_exp_adjoint(simrun_array x, int n, simrun_array d_x, real seed) {
    simrun_exp_sum sum = simrun_sum_exp(x, n);
    for (int i = 0; i < n; i++)
        simrun_add(d_x, i, seed * simrun_share(simrun_get(x, i), sum));
}

SIMRUN_SIGNATURE(void softmax(real out[n], const real x[n], int n));
#define softmax(out, x, n) simrun_softmax(SIMRUN_WRITABLE(out), SIMRUN_ARRAY(x), n)
#define softmax_adjoint(out, x, n, d_out, d_x) \
    simrun_softmax_adjoint(SIMRUN_ARRAY(out), n, SIMRUN_WRITABLE(d_out), SIMRUN_ARRAY(d_x))

SIMRUN_INLINE void simrun_softmax(simrun_array out, simrun_array x, int n) {
    simrun_exp_sum sum = simrun_sum_exp(x, n);
    for (int i = 0; i < n; i++)
        simrun_set(out, i, simrun_has_shares(sum) ? simrun_share(simrun_get(x, i), sum) : NAN);
}

SIMRUN_INLINE void simrun_softmax_adjoint(simrun_array out, int n, simrun_array d_out,
                                          simrun_array d_x) {
    real mean = simrun_dot_product(out, d_out, n);
    for (int i = 0; i < n; i++)
        simrun_add(d_x, i, simrun_get(out, i) * (simrun_take(d_out, i) - mean));
}

SIMRUN_SIGNATURE(real categorical_lpmf(int y, const real theta[n], int n));
#define categorical_lpmf(y, theta, n) simrun_categorical(y, SIMRUN_ARRAY(theta), n)
#define categorical_lpmf_adjoint(y, theta, n, d_theta, seed) \
    simrun_categorical_adjoint(y, SIMRUN_ARRAY(theta), n, SIMRUN_ARRAY(d_theta), seed)

SIMRUN_INLINE real simrun_categorical(int y, simrun_array theta, int n) {
    if (!simrun_is_simplex(theta, n))
        return NAN;
    return y >= 0 && y < n ? simrun_log(simrun_get(theta, y)) : -INFINITY;
}

SIMRUN_INLINE void simrun_categorical_adjoint(int y, simrun_array theta, int n,
                                              simrun_array d_theta, real seed) {
    if (y >= 0 && y < n)
        simrun_add(d_theta, y, simrun_over(seed, simrun_get(theta, y)));
}

SIMRUN_SIGNATURE(real categorical_logit_lpmf(int y, const real beta[n], int n));
#define categorical_logit_lpmf(y, beta, n) simrun_categorical_logit(y, SIMRUN_ARRAY(beta), n)
#define categorical_logit_lpmf_adjoint(y, beta, n, d_beta, seed) \
    simrun_categorical_logit_adjoint(y, SIMRUN_ARRAY(beta), n, SIMRUN_ARRAY(d_beta), seed)

// Choosing by comparison, not by an index read from data, lets beta stay in registers.
SIMRUN_INLINE real simrun_categorical_logit(int y, simrun_array beta, int n) {
    simrun_exp_sum sum = simrun_sum_exp(beta, n);
    real chosen = -INFINITY;
    for (int i = 0; i < n; i++) {
        real candidate = simrun_get(beta, i);
        chosen = i == y ? candidate : chosen;
    }
    return simrun_has_shares(sum) ? simrun_lag(chosen, sum) - simrun_log(sum.total) : NAN;
}

SIMRUN_INLINE void simrun_categorical_logit_adjoint(int y, simrun_array beta, int n,
                                                    simrun_array d_beta, real seed) {
    simrun_exp_sum sum = simrun_sum_exp(beta, n);
    for (int i = 0; i < n; i++)
        simrun_add(d_beta, i, seed * ((i == y) - simrun_share(simrun_get(beta, i), sum)));
}

#endif
