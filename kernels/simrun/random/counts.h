// Random draws from the discrete distributions.
#ifndef SIMRUN_RANDOM_COUNTS_H
#define SIMRUN_RANDOM_COUNTS_H

#include <simrun/densities/discrete.h>
#include <simrun/random/reals.h>

// A count of a greater mean might not fit an int.
#define SIMRUN_GREATEST_MEAN (1 << 30)

// `rarer` is the chance of the rarer outcome, which is held to the tail that has the digits for it.
SIMRUN_INLINE int simrun_rng_bernoulli(Rng *rng, real rarer, bool of_failure, real argument) {
    real2 tails = simrun_rng_tails(rng);
    int draw = of_failure ? tails.y >= rarer : tails.x < rarer;
    return simrun_admit(rng, rarer >= 0, argument, 0, 0) ? draw : simrun_count_stand_in(rng, 1);
}

SIMRUN_INLINE int rng_bernoulli(Rng *rng, real theta) {
    return simrun_rng_bernoulli(rng, theta > 0.5 ? 1 - theta : theta, theta > 0.5, theta);
}

SIMRUN_INLINE int rng_bernoulli_logit(Rng *rng, real alpha) {
    return simrun_rng_bernoulli(rng, inv_logit(-simrun_abs(alpha)), alpha > 0, alpha);
}

// Transformed rejection (Hoermann, 1993), which serves from a mean of 10. The letters and the
// constants that fill them are the papers'.
typedef struct {
    real a, b, mean, shift;
    real sure_height; // a point below it needs no test
} simrun_hat;

typedef struct {
    long count;
    bool sure;
    real height; // under the hat, whose area is 1
} simrun_hat_point;

SIMRUN_INLINE simrun_hat_point simrun_rng_hat_point(Rng *rng, simrun_hat hat) {
    real u = rng_uniform(rng) - 0.5, v = rng_uniform(rng), margin = 0.5 - simrun_abs(u);
    // Adding the mean's whole part as an integer keeps odd counts possible past 2^24.
    real whole = floor(hat.mean);
    real offset = floor((2 * hat.a / margin + hat.b) * u + (hat.mean - whole + hat.shift));
    return (simrun_hat_point){(long)whole + (long)clamp(offset, (real)-0x1p32, (real)0x1p32),
                              margin >= 0.07 && v <= hat.sure_height,
                              v / (hat.a / (margin * margin) + hat.b)};
}

// The number of uniform factors that exp(lambda) can take and stay above 1. Following its excess
// over 1 keeps the digits of a tiny lambda.
SIMRUN_INLINE int simrun_rng_small_poisson(Rng *rng, real lambda) {
    int count = -1;
    for (real excess = expm1(lambda); excess >= 0; count++) {
        real2 tails = simrun_rng_tails(rng);
        excess = excess * tails.x - tails.y;
    }
    return count;
}

SIMRUN_INLINE int simrun_rng_large_poisson(Rng *rng, real lambda) {
    real b = 0.931 + 2.53 * sqrt(lambda), area = 1.1239 + 1.1328 / (b - 3.4);
    simrun_hat hat = {0.02483 * b - 0.059, b, lambda, 0.43, 0.9277 - 3.6224 / (b - 2)};
    for (;;) {
        simrun_hat_point point = simrun_rng_hat_point(rng, hat);
        if (point.count < 0 || point.count > INT_MAX)
            continue;
        if (point.sure || simrun_log(point.height * area) <= poisson_lpmf(point.count, lambda))
            return point.count;
    }
}

// `first` and `second` are the caller's own arguments.
SIMRUN_INLINE int simrun_rng_poisson(Rng *rng, real lambda, real first, real second) {
    if (!simrun_admit(rng, lambda >= 0 && lambda <= SIMRUN_GREATEST_MEAN, first, second, lambda))
        return simrun_count_stand_in(rng, SIMRUN_GREATEST_MEAN);
    return SIMRUN_OFF_SEQUENCE(rng, lambda < 10 ? simrun_rng_small_poisson(rng, lambda)
                                                : simrun_rng_large_poisson(rng, lambda));
}

SIMRUN_INLINE int rng_poisson(Rng *rng, real lambda) {
    return simrun_rng_poisson(rng, lambda, lambda, 0);
}

SIMRUN_INLINE int rng_poisson_log(Rng *rng, real alpha) {
    return simrun_rng_poisson(rng, simrun_exp(alpha), alpha, 0);
}

// The gamma draw is NaN if phi is invalid, and may be 0.
SIMRUN_INLINE int simrun_rng_neg_binomial(Rng *rng, real mu, real phi, real argument) {
    real lambda = mu * (simrun_rng_gamma(rng, phi) / phi);
    return simrun_rng_poisson(rng, mu >= 0 ? lambda : NAN, argument, phi);
}

SIMRUN_INLINE int rng_neg_binomial_2(Rng *rng, real mu, real phi) {
    return simrun_rng_neg_binomial(rng, mu, phi, mu);
}

SIMRUN_INLINE int rng_neg_binomial_2_log(Rng *rng, real eta, real phi) {
    return simrun_rng_neg_binomial(rng, simrun_exp(eta), phi, eta);
}

// Skips from one success to the next, over a geometric number of failures.
SIMRUN_INLINE int simrun_rng_small_binomial(Rng *rng, int n, real p) {
    real rate = simrun_abs(simrun_log1p(-p));
    for (int count = 0;; count++) {
        real failures = simrun_rng_exponential(rng) / rate;
        if (!(failures < n))
            return count;
        n -= (int)failures + 1;
    }
}

SIMRUN_INLINE int simrun_rng_large_binomial(Rng *rng, int n, real p) {
    real deviation = sqrt(n * p * (1 - p)), b = 1.15 + 2.53 * deviation;
    simrun_hat hat = {0.0248 * b + 0.01 * p - 0.0873, b, n * p, 0.5, 0.92 - 4.2 / b};
    real area = (2.83 + 5.1 / b) * deviation * simrun_exp(binomial_lpmf(n * p + p, n, p));
    for (;;) {
        simrun_hat_point point = simrun_rng_hat_point(rng, hat);
        if (point.count < 0 || point.count > n)
            continue;
        if (point.sure || simrun_log(point.height * area) <= binomial_lpmf(point.count, n, p))
            return point.count;
    }
}

// Counts the rarer outcome, whose probability is p, and turns the count round if that is failure.
SIMRUN_INLINE int simrun_rng_binomial(Rng *rng, int n, real p, bool of_failure, real argument) {
    if (!simrun_admit(rng, n >= 0 && p >= 0, n, argument, 0))
        return simrun_count_stand_in(rng, max(n, 1));
    int count = SIMRUN_OFF_SEQUENCE(rng, n * p < 10 ? simrun_rng_small_binomial(rng, n, p)
                                                    : simrun_rng_large_binomial(rng, n, p));
    return of_failure ? n - count : count;
}

SIMRUN_INLINE int rng_binomial(Rng *rng, int n, real theta) {
    return simrun_rng_binomial(rng, n, theta > 0.5 ? 1 - theta : theta, theta > 0.5, theta);
}

SIMRUN_INLINE int rng_binomial_logit(Rng *rng, int n, real alpha) {
    return simrun_rng_binomial(rng, n, inv_logit(-simrun_abs(alpha)), alpha > 0, alpha);
}

#endif
