// The logarithms of the beta function and of the binomial coefficient.
#ifndef SIMRUN_BETA_H
#define SIMRUN_BETA_H

#include <simrun/math/gamma.h>

SIMRUN_INLINE real lbeta_partials(real a, real b, real *d_a, real *d_b) {
    real a_share = -simrun_log1p(b / a), b_share = -simrun_log1p(a / b), a_slope, b_slope, slope;
    real a_error = simrun_stirling_error(a, &a_slope), b_error = simrun_stirling_error(b, &b_slope);
    real total = a + b, error = simrun_stirling_error(total, &slope);
    *d_a = a_share - 0.5 * (b / total) / a + (a_slope - slope);
    *d_b = b_share - 0.5 * (a / total) / b + (b_slope - slope);
    real errors = a < b ? a_error + (b_error - error) : b_error + (a_error - error);
    real value = a * a_share + b * b_share + 0.5 * simrun_log(1 / a + 1 / b) + errors;
    return simrun_is_positive(a) && simrun_is_positive(b) ? value + SIMRUN_LOG_SQRT_2PI : NAN;
}

SIMRUN_INLINE real lbeta(real a, real b) {
    real unused;
    return lbeta_partials(a, b, &unused, &unused);
}

// log(Gamma(n + 1) / Gamma(k + 1) / Gamma(n - k + 1)), by the lesser of k and n - k.
SIMRUN_INLINE real lchoose_partials(real n, real k, real *d_n, real *d_k) {
    *d_n = *d_k = 0;
    bool is_mirrored = n - k < k;
    real few = is_mirrored ? n - k : k, a = few + 1, b = (is_mirrored ? k : n - k) + 1;
    if (!simrun_is_positive(n + 1) || !(a > 0))
        return n > -1 && few == floor(few) && a <= 0 ? -INFINITY : NAN;
    real a_slope, b_slope, slope, log_growth = simrun_log1p(few / b);
    real errors = (simrun_stirling_error(n + 1, &slope) - simrun_stirling_error(b, &b_slope)) -
                  simrun_stirling_error(a, &a_slope);
    real by_n = log_growth + 0.5 * (few / (n + 1)) / b + (slope - b_slope);
    real by_few = simrun_log(b / a) + 0.5 / a - 0.5 / b + (b_slope - a_slope);
    *d_n = is_mirrored ? by_n + by_few : by_n;
    *d_k = is_mirrored ? -by_few : by_few;
    real value = few * simrun_log((n + 1) / a) - 0.5 * simrun_log(a) + (b - 0.5) * log_growth;
    return few == 0 ? 0 : value + errors + (1 - SIMRUN_LOG_SQRT_2PI);
}

SIMRUN_INLINE real lchoose(real n, real k) {
    real unused;
    return lchoose_partials(n, k, &unused, &unused);
}

#endif
