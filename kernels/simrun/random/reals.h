// Random draws from the continuous distributions.
#ifndef SIMRUN_RANDOM_REALS_H
#define SIMRUN_RANDOM_REALS_H

#include <simrun/math/gamma.h>
#include <simrun/math/special.h>
#include <simrun/random/validity.h>

SIMRUN_INLINE real simrun_locate_draw(Rng *rng, real standard, real mu, real sigma) {
    return simrun_real_if(rng, simrun_can_locate(mu, sigma), mu + sigma * standard, mu, sigma, 0);
}

SIMRUN_OVERLOAD real rng_uniform(Rng *rng, real alpha, real beta) {
    real draw = alpha + (beta - alpha) * rng_uniform(rng);
    return simrun_real_if(rng, simrun_is_scale(beta - alpha), draw, alpha, beta, 0);
}

SIMRUN_OVERLOAD real rng_normal(Rng *rng, real mu, real sigma) {
    return simrun_locate_draw(rng, rng_normal(rng), mu, sigma);
}

SIMRUN_INLINE real rng_lognormal(Rng *rng, real mu, real sigma) {
    return simrun_exp(rng_normal(rng, mu, sigma));
}

SIMRUN_INLINE real rng_cauchy(Rng *rng, real mu, real sigma) {
    real2 tails = simrun_rng_tails(rng);
    real angle = SIMRUN_PI * (tails.x < tails.y ? -tails.x : tails.y);
    return simrun_locate_draw(rng, 1 / tan(angle), mu, sigma);
}

SIMRUN_INLINE real rng_logistic(Rng *rng, real mu, real sigma) {
    real2 tails = simrun_rng_tails(rng);
    return simrun_locate_draw(rng, simrun_log(tails.x / tails.y), mu, sigma);
}

SIMRUN_INLINE real rng_double_exponential(Rng *rng, real mu, real sigma) {
    real2 tails = simrun_rng_tails(rng);
    bool is_below = tails.x < tails.y;
    real distance = -simrun_log(2 * (is_below ? tails.x : tails.y));
    return simrun_locate_draw(rng, is_below ? -distance : distance, mu, sigma);
}

// -log u. Near u = 1 the second term restores what rounding lost, which is all of a short wait.
SIMRUN_INLINE real simrun_rng_exponential(Rng *rng) {
    real2 tails = simrun_rng_tails(rng);
    return -simrun_log(tails.x) + (tails.x > 0.5 ? tails.y - (1 - tails.x) : 0);
}

SIMRUN_INLINE real rng_exponential(Rng *rng, real beta) {
    return simrun_real_if(rng, simrun_is_rate(beta), simrun_rng_exponential(rng) / beta, beta, 0,
                          0);
}

SIMRUN_INLINE real rng_weibull(Rng *rng, real alpha, real sigma) {
    real draw = simrun_times(sigma, simrun_exp(simrun_log(simrun_rng_exponential(rng)) / alpha));
    bool is_valid = simrun_is_positive(alpha) && simrun_is_scale(sigma);
    return simrun_real_if(rng, is_valid, draw, alpha, sigma, 0);
}

// A gamma draw of rate 1 is the result times exp(log_scale): with a small shape it often
// underflows, while ratios of draws still matter. The method is Marsaglia and Tsang's (2000).
SIMRUN_INLINE real simrun_rng_gamma_by_rejection(Rng *rng, real alpha, real *log_scale) {
    *log_scale = 0;
    if (!simrun_is_positive(alpha))
        return NAN;
    if (alpha < 1) {
        *log_scale = fmax(-simrun_rng_exponential(rng) / alpha, -REAL_MAX);
        alpha += 1;
    }
    real centre = alpha - 1.0 / 3, spread = 1 / (3 * sqrt(centre));
    for (;;) {
        real z = rng_normal(rng), u = rng_uniform(rng), t = spread * z;
        if (t <= -1)
            continue;
        real draw = centre * ((1 + t) * (1 + t) * (1 + t));
        if (u < 1 - 0.0331 * (z * z) * (z * z))
            return draw;
        real log_ratio = 3 * simrun_log(1 + t), excess = centre * t * (3 + t * (3 + t));
        if (simrun_log(u) < 0.5 * z * z - simrun_deviance(centre, excess, &log_ratio))
            return draw;
    }
}

SIMRUN_INLINE real simrun_rng_scaled_gamma(Rng *rng, real alpha, real *log_scale) {
    return SIMRUN_OFF_SEQUENCE(rng, simrun_rng_gamma_by_rejection(rng, alpha, log_scale));
}

SIMRUN_INLINE real simrun_rng_gamma(Rng *rng, real alpha) {
    real log_scale, draw = simrun_rng_scaled_gamma(rng, alpha, &log_scale);
    return draw * simrun_exp(log_scale);
}

SIMRUN_INLINE real rng_gamma(Rng *rng, real alpha, real beta) {
    bool is_valid = simrun_is_positive(alpha) && simrun_is_rate(beta);
    return simrun_real_if(rng, is_valid, simrun_rng_gamma(rng, alpha) / beta, alpha, beta, 0);
}

SIMRUN_INLINE real rng_inv_gamma(Rng *rng, real alpha, real beta) {
    real draw = simrun_over(beta, simrun_rng_gamma(rng, alpha));
    bool is_valid = simrun_is_positive(alpha) && simrun_is_scale(beta);
    return simrun_real_if(rng, is_valid, draw, alpha, beta, 0);
}

SIMRUN_INLINE real rng_student_t(Rng *rng, real nu, real mu, real sigma) {
    real log_scale, gamma = simrun_rng_scaled_gamma(rng, 0.5 * nu, &log_scale);
    real spread = sqrt(0.5 * nu / gamma) * simrun_exp(-0.5 * log_scale);
    real draw = mu + simrun_times(sigma, spread * rng_normal(rng));
    bool is_valid = simrun_is_positive(nu) && simrun_can_locate(mu, sigma);
    return simrun_real_if(rng, is_valid, draw, nu, mu, sigma);
}

SIMRUN_INLINE real rng_beta(Rng *rng, real alpha, real beta) {
    real log_scale, gamma = simrun_rng_scaled_gamma(rng, alpha, &log_scale);
    real other_log_scale, other = simrun_rng_scaled_gamma(rng, beta, &other_log_scale);
    real odds_against = other / gamma * simrun_exp(other_log_scale - log_scale);
    real draw = odds_against < 1 ? 1 - odds_against / (1 + odds_against) : 1 / (1 + odds_against);
    bool is_valid = simrun_is_positive(alpha) && simrun_is_positive(beta);
    return simrun_real_if(rng, is_valid, draw, alpha, beta, 0);
}

#endif
