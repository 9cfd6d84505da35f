// The continuous distribution functions that come from the incomplete gamma and beta functions.
#ifndef SIMRUN_TAILS_CONTINUOUS_H
#define SIMRUN_TAILS_CONTINUOUS_H

#include <simrun/densities/continuous.h>
#include <simrun/math/incomplete.h>

SIMRUN_INLINE simrun_tail simrun_gamma_tail(real y, real alpha, real beta, bool is_upper) {
    if (!simrun_is_positive(alpha) || !simrun_is_positive(beta) || y != y)
        return simrun_invalid_tail();
    if (y <= 0)
        return simrun_tail_beyond(false, is_upper);
    simrun_tail tail =
        simrun_incomplete_gamma(alpha, beta * y, simrun_log(beta) + simrun_log(y), is_upper);
    return (simrun_tail){tail.value, {tail.by[2] / y, tail.by[0] / alpha, tail.by[2] / beta}};
}
SIMRUN_TAILS(gamma, (real y, real alpha, real beta), (y, alpha, beta), 3, 3)

SIMRUN_INLINE simrun_tail simrun_inv_gamma_tail(real y, real alpha, real beta, bool is_upper) {
    if (!simrun_is_positive(alpha) || !simrun_is_positive(beta) || y != y)
        return simrun_invalid_tail();
    if (y <= 0)
        return simrun_tail_beyond(false, is_upper);
    simrun_tail tail =
        simrun_incomplete_gamma(alpha, beta / y, simrun_log(beta) - simrun_log(y), !is_upper);
    return (simrun_tail){tail.value, {-tail.by[2] / y, tail.by[0] / alpha, tail.by[2] / beta}};
}
SIMRUN_TAILS(inv_gamma, (real y, real alpha, real beta), (y, alpha, beta), 3, 3)

SIMRUN_INLINE simrun_tail simrun_chi_square_tail(real y, real nu, bool is_upper) {
    simrun_tail tail = simrun_gamma_tail(y, 0.5 * nu, 0.5, is_upper);
    return (simrun_tail){tail.value, {tail.by[0], 0.5 * tail.by[1]}};
}
SIMRUN_TAILS(chi_square, (real y, real nu), (y, nu), 2, 2)

SIMRUN_INLINE simrun_tail simrun_beta_tail(real y, real alpha, real beta, bool is_upper) {
    if (!simrun_is_positive(alpha) || !simrun_is_positive(beta) || y != y)
        return simrun_invalid_tail();
    if (y <= 0 || y >= 1)
        return simrun_tail_beyond(y >= 1, is_upper);
    simrun_tail tail = simrun_incomplete_beta(alpha, beta, simrun_shares_of(y), false, is_upper);
    return (simrun_tail){tail.value,
                         {tail.by[2] / (y * (1 - y)), tail.by[0] / alpha, tail.by[1] / beta}};
}
SIMRUN_TAILS(beta, (real y, real alpha, real beta), (y, alpha, beta), 3, 3)

// Both tails together are the lower one of Beta(nu / 2, 1 / 2), at odds of nu to z^2. Near z = 0
// those are infinite, so there the slope comes from the density.
SIMRUN_INLINE simrun_tail simrun_student_t_tail(real y, real nu, real mu, real sigma,
                                                bool is_upper) {
    real z = (y - mu) / sigma, sign = is_upper ? -1 : 1, distance = simrun_abs(z);
    if (!simrun_is_positive(nu) || z != z)
        return simrun_invalid_tail();
    simrun_shares at =
        simrun_shares_at_odds(nu / distance / distance, simrun_log(nu) - 2 * simrun_log(distance));
    simrun_tail tail = simrun_incomplete_beta(0.5 * nu, 0.5, at, true, false);
    tail.value -= SIMRUN_LOG_2;
    if (sign * z > 0)
        tail = simrun_other_tail(tail);
    real slope = distance < 1 ? sign * simrun_exp(student_t_lpdf(z, nu, 0, 1) - tail.value)
                              : -2 * tail.by[2] / z;
    simrun_tail located = simrun_located_tail(tail.value, slope, z, sigma, is_upper);
    return (simrun_tail){located.value,
                         {located.by[0], tail.by[0] / nu, located.by[1], located.by[2]}};
}
SIMRUN_TAILS(student_t, (real y, real nu, real mu, real sigma), (y, nu, mu, sigma), 4, 4)

#endif
