// Random draws from the continuous distributions. Invalid parameters give NaN.
#ifndef SIMRUN_RANDOM_REALS_H
#define SIMRUN_RANDOM_REALS_H

#include <simrun/math/gamma.h>
#include <simrun/math/special.h>
#include <simrun/rng.h>

SIMRUN_INLINE real simrun_locate_draw(real standard, real mu, real sigma) {
    return simrun_is_positive(sigma) ? mu + sigma * standard : NAN;
}

SIMRUN_OVERLOAD real rng_uniform(Rng *rng, real alpha, real beta) {
    return simrun_locate_draw(rng_uniform(rng), alpha, beta - alpha);
}

SIMRUN_OVERLOAD real rng_normal(Rng *rng, real mu, real sigma) {
    return simrun_locate_draw(rng_normal(rng), mu, sigma);
}

SIMRUN_INLINE real rng_lognormal(Rng *rng, real mu, real sigma) {
    return simrun_exp(rng_normal(rng, mu, sigma));
}

SIMRUN_INLINE real rng_cauchy(Rng *rng, real mu, real sigma) {
    return simrun_locate_draw(tan(SIMRUN_PI * (rng_uniform(rng) - 0.5)), mu, sigma);
}

SIMRUN_INLINE real rng_logistic(Rng *rng, real mu, real sigma) {
    return simrun_locate_draw(logit(rng_uniform(rng)), mu, sigma);
}

SIMRUN_INLINE real rng_double_exponential(Rng *rng, real mu, real sigma) {
    real u = 2 * rng_uniform(rng) - 1, distance = -simrun_log(simrun_abs(u));
    return simrun_locate_draw(u < 0 ? -distance : distance, mu, sigma);
}

SIMRUN_INLINE real rng_exponential(Rng *rng, real beta) {
    return simrun_is_positive(beta) ? -simrun_log(rng_uniform(rng)) / beta : NAN;
}

SIMRUN_INLINE real rng_weibull(Rng *rng, real alpha, real sigma) {
    real standard = simrun_exp(simrun_log(rng_exponential(rng, 1)) / alpha);
    return simrun_is_positive(alpha) ? simrun_locate_draw(standard, 0, sigma) : NAN;
}

// A gamma draw of rate 1 is the result times exp(log_scale): with a small shape it often
// underflows, while ratios of draws still matter. The method is Marsaglia and Tsang's (2000).
SIMRUN_INLINE real simrun_rng_scaled_gamma(Rng *rng, real alpha, real *log_scale) {
    *log_scale = 0;
    if (!simrun_is_positive(alpha))
        return NAN;
    if (alpha < 1) {
        *log_scale = fmax(simrun_log(rng_uniform(rng)) / alpha, -REAL_MAX);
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

SIMRUN_INLINE real rng_gamma(Rng *rng, real alpha, real beta) {
    real log_scale, draw = simrun_rng_scaled_gamma(rng, alpha, &log_scale);
    return simrun_is_positive(beta) ? draw * simrun_exp(log_scale) / beta : NAN;
}

SIMRUN_INLINE real rng_inv_gamma(Rng *rng, real alpha, real beta) {
    return 1 / rng_gamma(rng, alpha, beta);
}

SIMRUN_INLINE real rng_student_t(Rng *rng, real nu, real mu, real sigma) {
    real log_scale, draw = simrun_rng_scaled_gamma(rng, 0.5 * nu, &log_scale);
    real spread = sqrt(0.5 * nu / draw) * simrun_exp(-0.5 * log_scale);
    return simrun_locate_draw(spread * rng_normal(rng), mu, sigma);
}

SIMRUN_INLINE real rng_beta(Rng *rng, real alpha, real beta) {
    real log_scale, draw = simrun_rng_scaled_gamma(rng, alpha, &log_scale);
    real other_log_scale, other = simrun_rng_scaled_gamma(rng, beta, &other_log_scale);
    real odds_against = other / draw * simrun_exp(other_log_scale - log_scale);
    return odds_against < 1 ? 1 - odds_against / (1 + odds_against) : 1 / (1 + odds_against);
}

#endif
