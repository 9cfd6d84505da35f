// Scalar functions that most models need, chiefly for logarithms of probabilities.
#ifndef SIMRUN_SPECIAL_H
#define SIMRUN_SPECIAL_H

#include <simrun/math/elementary.h>

SIMRUN_INLINE real square_partials(real x, real *d_x) {
    *d_x = 2 * x;
    return x * x;
}

SIMRUN_INLINE real square(real x) {
    return x * x;
}

SIMRUN_INLINE real inv_logit_partials(real x, real *d_x) {
    real odds = SIMRUN_QUICK_EXP(-simrun_abs(x));
    real larger = SIMRUN_QUICK_RECIPROCAL(1 + odds), smaller = odds * larger;
    *d_x = smaller * larger;
    return x < 0 ? smaller : larger;
}

SIMRUN_INLINE real inv_logit(real x) {
    real unused;
    return inv_logit_partials(x, &unused);
}

SIMRUN_INLINE real logit_partials(real p, real *d_p) {
    *d_p = 1 / (p * (1 - p));
    return p < 0.25 ? simrun_log(p / (1 - p)) : simrun_log1p((2 * p - 1) / (1 - p));
}

SIMRUN_INLINE real logit(real p) {
    real unused;
    return logit_partials(p, &unused);
}

SIMRUN_INLINE real log1p_exp_partials(real x, real *d_x) {
    real odds = SIMRUN_QUICK_EXP(-simrun_abs(x));
#if SIMRUN_GPU && !SIMRUN_DOUBLE // where a second exponential costs less than a choice
    *d_x = SIMRUN_QUICK_RECIPROCAL(1 + SIMRUN_QUICK_EXP(-x));
#else
    *d_x = (x < 0 ? odds : 1) * SIMRUN_QUICK_RECIPROCAL(1 + odds);
#endif
    return (x > 0 ? x : 0) + simrun_log1p_of_fraction(odds);
}

SIMRUN_INLINE real log1p_exp(real x) {
    real unused;
    return log1p_exp_partials(x, &unused);
}

SIMRUN_INLINE real log_sum_exp_partials(real a, real b, real *d_a, real *d_b) {
    real ratio = SIMRUN_QUICK_EXP(a == b ? 0 : -simrun_abs(a - b)); // equal infinities too
    real larger = SIMRUN_QUICK_RECIPROCAL(1 + ratio), smaller = ratio * larger;
    *d_a = a > b ? larger : smaller;
    *d_b = a > b ? smaller : larger;
    return (a > b ? a : b) + simrun_log1p_of_fraction(ratio);
}

SIMRUN_INLINE real log_sum_exp(real a, real b) {
    real unused;
    return log_sum_exp_partials(a, b, &unused, &unused);
}

// log(theta exp(a) + (1 - theta) exp(b)), relative to the larger term that has any weight.
SIMRUN_INLINE real log_mix_partials(real theta, real a, real b, real *d_theta, real *d_a,
                                    real *d_b) {
    bool a_leads = theta == 1 || (theta > 0 && a > b);
    real ratio = SIMRUN_QUICK_EXP(a == b ? 0 : a_leads ? b - a : a - b);
    real a_ratio = a_leads ? 1 : ratio, b_ratio = a_leads ? ratio : 1;
    real a_term = simrun_times(theta, a_ratio), b_term = simrun_times(1 - theta, b_ratio);
    real inverse = 1 / (a_term + b_term);
    *d_theta = (a_ratio - b_ratio) * inverse;
    *d_a = a_term * inverse;
    *d_b = b_term * inverse;
    return simrun_is_probability(theta) ? (a_leads ? a : b) + simrun_log(a_term + b_term) : NAN;
}

SIMRUN_INLINE real log_mix(real theta, real a, real b) {
    real unused;
    return log_mix_partials(theta, a, b, &unused, &unused, &unused);
}

#endif
