// Differences of probabilities, on the scale of their logarithms.
#ifndef SIMRUN_DIFFERENCES_H
#define SIMRUN_DIFFERENCES_H

#include <simrun/math/elementary.h>

SIMRUN_INLINE real log1m_exp_partials(real x, real *d_x) {
    real power = simrun_exp(x), rest = x > -SIMRUN_LOG_2 ? 0 - expm1(x) : 1 - power;
    *d_x = -power / rest;
    return x > -SIMRUN_LOG_2 ? simrun_log(rest) : simrun_log1p(-power);
}

SIMRUN_INLINE real log1m_exp(real x) {
    real unused;
    return log1m_exp_partials(x, &unused);
}

SIMRUN_INLINE real log_diff_exp_partials(real a, real b, real *d_a, real *d_b) {
    real value = a + log1m_exp_partials(b == -INFINITY ? b : b - a, d_b);
    *d_a = 1 - *d_b;
    return value;
}

SIMRUN_INLINE real log_diff_exp(real a, real b) {
    real unused, also_unused;
    return log_diff_exp_partials(a, b, &unused, &also_unused);
}

#endif
