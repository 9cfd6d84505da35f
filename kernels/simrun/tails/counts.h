// The distribution functions of counts, from the incomplete gamma and beta functions.
#ifndef SIMRUN_TAILS_COUNTS_H
#define SIMRUN_TAILS_COUNTS_H

#include <simrun/math/incomplete.h>

// With the slope by the log odds.
SIMRUN_INLINE simrun_tail simrun_binomial_tail_at(int y, int n, simrun_shares at, bool is_upper) {
    if (n < 0 || !simrun_is_probability(at.x))
        return simrun_invalid_tail();
    if (y < 0 || y >= n)
        return simrun_tail_beyond(y >= n, is_upper);
    simrun_tail tail = simrun_incomplete_beta(y + 1, n - y, at, false, !is_upper);
    return (simrun_tail){tail.value, {tail.by[2]}};
}

SIMRUN_INLINE simrun_tail simrun_binomial_tail(int y, int n, real theta, bool is_upper) {
    simrun_tail tail = simrun_binomial_tail_at(y, n, simrun_shares_of(theta), is_upper);
    return (simrun_tail){tail.value, {simrun_over(tail.by[0], theta * (1 - theta))}};
}
SIMRUN_TAILS(binomial, (int y, int n, real theta), (y, n, theta), 3, 1)

SIMRUN_INLINE simrun_tail simrun_binomial_logit_tail(int y, int n, real alpha, bool is_upper) {
    return simrun_binomial_tail_at(y, n, simrun_shares_at_odds(simrun_exp(alpha), alpha), is_upper);
}
SIMRUN_TAILS(binomial_logit, (int y, int n, real alpha), (y, n, alpha), 3, 1)

// With the slope by the logarithm of the mean.
SIMRUN_INLINE simrun_tail simrun_poisson_tail_at(int y, real lambda, real log_lambda,
                                                 bool is_upper) {
    if (!(lambda >= 0))
        return simrun_invalid_tail();
    if (y < 0)
        return simrun_tail_beyond(false, is_upper);
    simrun_tail tail = simrun_incomplete_gamma((real)y + 1, lambda, log_lambda, !is_upper);
    return (simrun_tail){tail.value, {tail.by[2]}};
}

SIMRUN_INLINE simrun_tail simrun_poisson_tail(int y, real lambda, bool is_upper) {
    simrun_tail tail = simrun_poisson_tail_at(y, lambda, simrun_log(lambda), is_upper);
    return (simrun_tail){tail.value, {simrun_over(tail.by[0], lambda)}};
}
SIMRUN_TAILS(poisson, (int y, real lambda), (y, lambda), 2, 1)

SIMRUN_INLINE simrun_tail simrun_poisson_log_tail(int y, real alpha, bool is_upper) {
    return simrun_poisson_tail_at(y, simrun_exp(alpha), alpha, is_upper);
}
SIMRUN_TAILS(poisson_log, (int y, real alpha), (y, alpha), 2, 1)

// With slopes by the logarithm of the mean, and by phi.
SIMRUN_INLINE simrun_tail simrun_neg_binomial_tail_at(int y, real mu, real log_mu, real phi,
                                                      bool is_upper) {
    if (!(mu >= 0) || !simrun_is_positive(phi))
        return simrun_invalid_tail();
    if (y < 0)
        return simrun_tail_beyond(false, is_upper);
    simrun_shares at = simrun_shares_at_odds(phi / mu, simrun_log(phi) - log_mu);
    simrun_tail tail = simrun_incomplete_beta(phi, (real)y + 1, at, true, is_upper);
    return (simrun_tail){tail.value, {-tail.by[2], tail.by[0] / phi}};
}

SIMRUN_INLINE simrun_tail simrun_neg_binomial_2_tail(int y, real mu, real phi, bool is_upper) {
    simrun_tail tail = simrun_neg_binomial_tail_at(y, mu, simrun_log(mu), phi, is_upper);
    return (simrun_tail){tail.value, {simrun_over(tail.by[0], mu), tail.by[1]}};
}
SIMRUN_TAILS(neg_binomial_2, (int y, real mu, real phi), (y, mu, phi), 3, 2)

SIMRUN_INLINE simrun_tail simrun_neg_binomial_2_log_tail(int y, real eta, real phi, bool is_upper) {
    return simrun_neg_binomial_tail_at(y, simrun_exp(eta), eta, phi, is_upper);
}
SIMRUN_TAILS(neg_binomial_2_log, (int y, real eta, real phi), (y, eta, phi), 3, 2)

#endif
