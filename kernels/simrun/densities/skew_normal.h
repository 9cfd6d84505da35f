// The skew normal distribution, with location xi, scale omega and shape alpha.
#ifndef SIMRUN_SKEW_NORMAL_H
#define SIMRUN_SKEW_NORMAL_H

#include <simrun/densities/continuous.h>
#include <simrun/math/quadrature.h>
#include <simrun/random/reals.h>
#include <simrun/tails/tail.h>

#define SIMRUN_SQRT_2PI 2.5066282746310005

SIMRUN_INLINE real skew_normal_lpdf_partials(real y, real xi, real omega, real alpha, real *d_y,
                                             real *d_xi, real *d_omega, real *d_alpha) {
    real inverse = 1 / omega, z = (y - xi) * inverse, slope;
    real log_tilt = simrun_log_normal_cdf(simrun_times(alpha, z), &slope);
    *d_y = (alpha * slope - z) * inverse;
    *d_xi = -*d_y;
    *d_omega = *d_xi * z - inverse;
    *d_alpha = slope * z;
    real value = log_tilt - 0.5 * z * z - simrun_log(omega) + (SIMRUN_LOG_2 - SIMRUN_LOG_SQRT_2PI);
    return omega > 0 && simrun_abs(alpha) < INFINITY ? value : NAN;
}

SIMRUN_INLINE real skew_normal_lpdf(real y, real xi, real omega, real alpha) {
    real unused, also_unused;
    return skew_normal_lpdf_partials(y, xi, omega, alpha, &unused, &also_unused, &unused, &unused);
}

// The integral of exp(-h^2 (t^2 - start^2) / 2) / (1 + t^2), over `length` from `start`.
SIMRUN_INLINE real simrun_owen_integral(real h, real start, real length) {
    real total = 0;
    for (int i = 0; i < SIMRUN_QUADRATURE_POINTS; i++) {
        real offset = length * simrun_quadrature_node(i), t = start + offset;
        total += simrun_quadrature_weight(i) * simrun_exp(-0.5 * (h * offset) * (h * (t + start))) /
                 (1 + t * t);
    }
    return total * length;
}

// That integral from `shape` to infinity, where neither h nor the shape is negative. Times
// exp(-h^2 (1 + shape^2) / 2) / pi it is the short tail beyond h. Where it falls too slowly for the
// quadrature, Owen's identities (1956) leave an integral within 0 to 1. The hazards are the
// normal's, at h and at h shape.
SIMRUN_INLINE real simrun_short_tail(real h, real shape, real hazard, real tilted_hazard) {
    real tilted = h * shape, fall = 2 * SIMRUN_QUADRATURE_FALL;
    bool is_far = tilted >= 1, is_steep = !is_far && shape > 1;
    real length = is_far     ? fall / (h * (tilted + sqrt(tilted * tilted + fall)))
                  : is_steep ? 1 / shape
                             : shape;
    real integral = simrun_owen_integral(is_steep ? tilted : h, is_far ? shape : 0, length);
    if (is_far)
        return integral;
    real whole = 0.5 * SIMRUN_SQRT_2PI;
    return is_steep ? simrun_exp(0.5 * h * h) *
                          (integral - whole * erf(h * SIMRUN_SQRT_HALF) / tilted_hazard)
                    : simrun_exp(0.5 * tilted * tilted) * (whole / hazard - integral);
}

// The lower tail at a finite z, with its slopes by z and alpha. Each case adds to the short tail,
// or takes it from at least twice as much.
SIMRUN_INLINE simrun_tail simrun_standard_skew_tail(real z, real alpha) {
    real h = simrun_abs(z), shape = simrun_abs(alpha), hazard, tilted_hazard,
         spread = 1 + alpha * alpha;
    real log_normal = simrun_log_normal_cdf(-h, &hazard);
    real tilt = simrun_exp(simrun_log_normal_cdf(-h * shape, &tilted_hazard));
    real integral = simrun_short_tail(h, shape, hazard, tilted_hazard);
    real squares = 0.5 * h * h, tilted_squares = 0.5 * (h * shape) * (h * shape);
    if (z <= 0 && alpha >= 0)
        return (simrun_tail){simrun_log(integral) - SIMRUN_LOG_PI - squares - tilted_squares,
                             {1 / (tilted_hazard * integral), -1 / (spread * integral)}};
    tilt = (z > 0) == (alpha > 0) ? 1 - tilt : tilt;
    // The normal's density, and the factor of the integral, in units that keep them in range.
    real density = z <= 0 ? hazard : simrun_exp(-squares - SIMRUN_LOG_SQRT_2PI);
    real factor = density * simrun_exp(-tilted_squares) * (2 / SIMRUN_SQRT_2PI),
         part = factor * integral;
    real mass = z <= 0 ? 2 - part : alpha < 0 ? 1 - part : erf(h * SIMRUN_SQRT_HALF) + part;
    real rest = alpha < 0 ? part : 2 * simrun_exp(log_normal) - part;
    real value = z <= 0       ? log_normal + simrun_log(mass)
                 : mass < 0.5 ? simrun_log(mass)
                              : simrun_log1p(-rest);
    return (simrun_tail){value, {2 * density * tilt / mass, -factor / (spread * mass)}};
}

SIMRUN_INLINE simrun_tail simrun_skew_normal_tail(real y, real xi, real omega, real alpha,
                                                  bool is_upper) {
    if (!(simrun_abs(alpha) < INFINITY))
        return simrun_invalid_tail();
    real z = (y - xi) / omega, sign = is_upper ? -1 : 1;
    simrun_tail standard = simrun_standard_skew_tail(sign * z, sign * alpha);
    simrun_tail tail =
        simrun_located_tail(standard.value, sign * standard.by[0], z, omega, is_upper);
    tail.by[3] = simrun_abs(z) < INFINITY ? sign * standard.by[1] : 0;
    return tail;
}
SIMRUN_TAILS(skew_normal, (real y, real xi, real omega, real alpha), (y, xi, omega, alpha), 4, 4)

SIMRUN_INLINE real rng_skew_normal(Rng *rng, real xi, real omega, real alpha) {
    real folded = simrun_abs(rng_normal(rng)), length = hypot((real)1, alpha);
    real draw = xi + omega * (alpha / length * folded + rng_normal(rng) / length);
    return simrun_real_if(rng, simrun_can_locate(xi, omega) && length < INFINITY, draw, xi, omega,
                          alpha);
}

#endif
