// The distribution functions that have a closed form. The normal's are beside its density.
#ifndef SIMRUN_TAILS_CLOSED_FORM_H
#define SIMRUN_TAILS_CLOSED_FORM_H

#include <simrun/densities/continuous.h>
#include <simrun/densities/discrete.h>
#include <simrun/tails/tail.h>

SIMRUN_INLINE simrun_tail simrun_cauchy_tail(real y, real mu, real sigma, bool is_upper) {
    real z = (y - mu) / sigma, sign = is_upper ? -1 : 1, distance = simrun_abs(z);
    real beyond = atan2((real)1, distance) * (1 / SIMRUN_PI),
         mass = sign * z < 0 ? beyond : 1 - beyond;
    real value = sign * z < 0 ? simrun_log(beyond) : simrun_log1p(-beyond);
    real slope = sign / (SIMRUN_PI * (mass + (mass * distance) * distance));
    return simrun_located_tail(value, slope, z, sigma, is_upper);
}
SIMRUN_TAILS(cauchy, (real y, real mu, real sigma), (y, mu, sigma), 3, 3)

SIMRUN_INLINE simrun_tail simrun_double_exponential_tail(real y, real mu, real sigma,
                                                         bool is_upper) {
    real z = (y - mu) / sigma, sign = is_upper ? -1 : 1, beyond = 0.5 * simrun_exp(-simrun_abs(z));
    real value = sign * z < 0 ? sign * z - SIMRUN_LOG_2 : simrun_log1p(-beyond);
    real slope = sign * z < 0 ? 1 : beyond / (1 - beyond);
    return simrun_located_tail(value, sign * slope, z, sigma, is_upper);
}
SIMRUN_TAILS(double_exponential, (real y, real mu, real sigma), (y, mu, sigma), 3, 3)

SIMRUN_INLINE simrun_tail simrun_logistic_tail(real y, real mu, real sigma, bool is_upper) {
    real z = (y - mu) / sigma, sign = is_upper ? -1 : 1;
    real slope, value = -log1p_exp_partials(-sign * z, &slope);
    return simrun_located_tail(value, sign * slope, z, sigma, is_upper);
}
SIMRUN_TAILS(logistic, (real y, real mu, real sigma), (y, mu, sigma), 3, 3)

SIMRUN_INLINE simrun_tail simrun_lognormal_tail(real y, real mu, real sigma, bool is_upper) {
    real z = ((y < 0 ? -INFINITY : simrun_log(y)) - mu) / sigma, sign = is_upper ? -1 : 1;
    real slope, value = simrun_log_normal_cdf(sign * z, &slope);
    simrun_tail tail = simrun_located_tail(value, sign * slope, z, sigma, is_upper);
    tail.by[0] = simrun_over(tail.by[0], y);
    return tail;
}
SIMRUN_TAILS(lognormal, (real y, real mu, real sigma), (y, mu, sigma), 3, 3)

SIMRUN_INLINE simrun_tail simrun_exponential_tail(real y, real beta, bool is_upper) {
    if (!simrun_is_positive(beta) || y != y)
        return simrun_invalid_tail();
    if (!simrun_is_positive(y))
        return simrun_tail_beyond(y > 0, is_upper);
    real slope,
        value = simrun_hazard_tail(beta * y, simrun_log(beta) + simrun_log(y), is_upper, &slope);
    return (simrun_tail){value, {slope / y, slope / beta}};
}
SIMRUN_TAILS(exponential, (real y, real beta), (y, beta), 2, 2)

SIMRUN_INLINE simrun_tail simrun_weibull_tail(real y, real alpha, real sigma, bool is_upper) {
    if (!simrun_is_positive(alpha) || !simrun_is_positive(sigma) || y != y)
        return simrun_invalid_tail();
    if (!simrun_is_positive(y))
        return simrun_tail_beyond(y > 0, is_upper);
    real log_ratio = simrun_log(y / sigma), log_hazard = alpha * log_ratio;
    real slope, value = simrun_hazard_tail(simrun_exp(log_hazard), log_hazard, is_upper, &slope);
    return (simrun_tail){value, {slope * alpha / y, slope * log_ratio, -slope * alpha / sigma}};
}
SIMRUN_TAILS(weibull, (real y, real alpha, real sigma), (y, alpha, sigma), 3, 3)

SIMRUN_INLINE simrun_tail simrun_uniform_tail(real y, real alpha, real beta, bool is_upper) {
    real width = beta - alpha;
    if (!simrun_is_positive(width) || y != y)
        return simrun_invalid_tail();
    if (y <= alpha || y >= beta)
        return simrun_tail_beyond(y >= beta, is_upper);
    real own = is_upper ? beta - y : y - alpha, other = is_upper ? y - alpha : beta - y;
    real value = own < other ? simrun_log(own / width) : simrun_log1p(-other / width);
    real by_own_end = other / width / own;
    return is_upper ? (simrun_tail){value, {-1 / own, 1 / width, by_own_end}}
                    : (simrun_tail){value, {1 / own, -by_own_end, -1 / width}};
}
SIMRUN_TAILS(uniform, (real y, real alpha, real beta), (y, alpha, beta), 3, 3)

SIMRUN_INLINE simrun_tail simrun_bernoulli_tail(int y, real theta, bool is_upper) {
    real slope, value = bernoulli_lpmf_partials(is_upper, theta, &slope);
    return y == 0 || value != value ? (simrun_tail){value, {slope}}
                                    : simrun_tail_beyond(y > 0, is_upper);
}
SIMRUN_TAILS(bernoulli, (int y, real theta), (y, theta), 2, 1)

SIMRUN_INLINE simrun_tail simrun_bernoulli_logit_tail(int y, real alpha, bool is_upper) {
    real slope, value = bernoulli_logit_lpmf_partials(is_upper, alpha, &slope);
    return y == 0 || value != value ? (simrun_tail){value, {slope}}
                                    : simrun_tail_beyond(y > 0, is_upper);
}
SIMRUN_TAILS(bernoulli_logit, (int y, real alpha), (y, alpha), 2, 1)

#endif
