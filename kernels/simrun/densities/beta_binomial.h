// The number of successes in n trials whose chance is Beta(alpha, beta).
#ifndef SIMRUN_BETA_BINOMIAL_H
#define SIMRUN_BETA_BINOMIAL_H

#include <simrun/random/counts.h>
#include <simrun/tails/tail.h>

// What Stirling's large terms leave of log Gamma(x + rise) - log Gamma(x), and its slope.
SIMRUN_INLINE real simrun_rest_of_rise(real x, int rise, real *slope) {
    real upper_slope, lower_slope;
    real errors =
        simrun_stirling_error(x + rise, &upper_slope) - simrun_stirling_error(x, &lower_slope);
    *slope = (upper_slope - lower_slope) + 0.5 * (rise / (x + rise)) / x;
    return errors - 0.5 * simrun_log1p(rise / x);
}

// By Bayes' rule at the posterior's mean p: the binomial probability, times the prior's density,
// over the posterior's. The large terms of the last vanish there.
SIMRUN_INLINE real beta_binomial_lpmf_partials(int y, int n, real alpha, real beta, real *d_alpha,
                                               real *d_beta) {
    *d_alpha = *d_beta = 0;
    if (n < 0 || !simrun_is_positive(alpha) || !simrun_is_positive(beta))
        return NAN;
    if (y < 0 || y > n)
        return -INFINITY;
    real shapes = alpha + beta, total = shapes + n, p = (alpha + y) / total,
         q = (beta + (n - y)) / total;
    real excess = alpha / total * (n - y) - beta / total * y, a_slope, b_slope, slope;
    real a_ratio = simrun_log(shapes / alpha * p), b_ratio = simrun_log(shapes / beta * q);
    real hit_ratio = simrun_log(p * n / y), miss_ratio = simrun_log(q * n / (n - y));
    real deviances =
        simrun_deviance(alpha, -excess, &a_ratio) + simrun_deviance(beta, excess, &b_ratio) +
        simrun_deviance(y, excess, &hit_ratio) + simrun_deviance(n - y, -excess, &miss_ratio);
    real rests = simrun_rest_of_rise(alpha, y, &a_slope) +
                 simrun_rest_of_rise(beta, n - y, &b_slope) -
                 simrun_rest_of_rise(shapes, n, &slope);
    rests += simrun_log_factorial_rest(n) - simrun_log_factorial_rest(y) -
             simrun_log_factorial_rest(n - y);
    *d_alpha = a_ratio + (a_slope - slope);
    *d_beta = b_ratio + (b_slope - slope);
    return n == 0 ? 0 : rests - deviances;
}

SIMRUN_INLINE real beta_binomial_lpmf(int y, int n, real alpha, real beta) {
    real unused;
    return beta_binomial_lpmf_partials(y, n, alpha, beta, &unused, &unused);
}

// The sum from y down. Terms follow from each other, in runs that are too short for rounding to
// build up. If alpha is at least 1, terms that have begun to fall go on falling.
SIMRUN_INLINE simrun_tail simrun_lower_beta_binomial(int y, int n, real alpha, real beta) {
    const int run = 16;
    real first = 0, term = 1;
    real3 total = 0, lost = 0; // with the moments of the two slopes
    for (int k = y;
         k >= 0 && (alpha < 1 || k * term > REAL_EPSILON / 16 * total.x || k == y || k == 0);) {
        real by_alpha, by_beta,
            value = beta_binomial_lpmf_partials(k, n, alpha, beta, &by_alpha, &by_beta);
        first = k == y ? value : first;
        term = simrun_exp(value - first);
        real3 part = lost;
        for (int last = max(k - run, -1); k > last; k--) {
            part += term * (real3)(1, by_alpha, by_beta);
            term *= k / (k - 1 + alpha) * ((n - k + beta) / (n - k + 1));
            by_alpha -= 1 / (k - 1 + alpha);
            by_beta += 1 / (n - k + beta);
        }
        lost = part - ((total + part) - total);
        total += part;
    }
    return (simrun_tail){first + simrun_log(total.x), {total.y / total.x, total.z / total.x}};
}

// It sums the tail that lies away from the mean. If that proves to be most of the mass, its
// complement has too few digits, and the other is summed too.
SIMRUN_INLINE simrun_tail simrun_beta_binomial_tail(int y, int n, real alpha, real beta,
                                                    bool is_upper) {
    if (n < 0 || !simrun_is_positive(alpha) || !simrun_is_positive(beta))
        return simrun_invalid_tail();
    if (y < 0 || y >= n)
        return simrun_tail_beyond(y >= n, is_upper);
    bool is_above = y + 0.5 > n * (alpha / (alpha + beta));
    simrun_tail tail;
#pragma unroll 1
    for (int attempt = 0; attempt < 2; attempt++) {
        tail = simrun_lower_beta_binomial(is_above ? n - y - 1 : y, n, is_above ? beta : alpha,
                                          is_above ? alpha : beta);
        if (attempt > 0 || !(tail.value > -0.3))
            break;
        is_above = !is_above;
    }
    tail = is_above ? (simrun_tail){tail.value, {tail.by[1], tail.by[0]}} : tail;
    return is_above == is_upper ? tail : simrun_other_tail(tail);
}
SIMRUN_TAILS(beta_binomial, (int y, int n, real alpha, real beta), (y, n, alpha, beta), 4, 2)

// The chance is that of the rarer outcome, which keeps its digits.
SIMRUN_INLINE int rng_beta_binomial(Rng *rng, int n, real alpha, real beta) {
    bool of_failure = alpha > beta;
    int count =
        rng_binomial(rng, n, rng_beta(rng, of_failure ? beta : alpha, of_failure ? alpha : beta));
    bool is_valid = n >= 0 && simrun_is_positive(alpha) && simrun_is_positive(beta);
    if (!simrun_admit(rng, is_valid, n, alpha, beta))
        return simrun_count_stand_in(rng, max(n, 1));
    return of_failure ? n - count : count;
}

#endif
