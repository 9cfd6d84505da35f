// The von Mises distribution of an angle, with concentration kappa. Its density is periodic. For
// its tails and its draws, the angle lies within pi of mu.
#ifndef SIMRUN_VON_MISES_H
#define SIMRUN_VON_MISES_H

#include <simrun/math/quadrature.h>
#include <simrun/random/reals.h>
#include <simrun/tails/tail.h>

// The logarithm of 2 pi exp(-kappa) I0(kappa), which normalises exp(kappa (cos - 1)), and its
// slope. I0 comes from its power series, or else from its asymptotic one.
SIMRUN_INLINE real simrun_von_mises_constant(real kappa, real *slope) {
    real term = 1, total = 1, moment = 0;
    if (kappa < (SIMRUN_DOUBLE ? 20 : 10)) {
        for (real k = 1; term > REAL_EPSILON / 16 * total; k++) {
            real ratio = 0.5 * kappa / k;
            moment += term * (ratio - 1);
            term = term * ratio * ratio;
            total += term;
        }
        *slope = moment / total;
        return simrun_log(2 * SIMRUN_PI * total * simrun_exp(-kappa));
    }
    for (real k = 1; k * term > REAL_EPSILON / 4 && k < 2 * kappa; k++) {
        term *= (2 * k - 1) * (2 * k - 1) / (8 * k * kappa);
        total += term;
        moment += k * term;
    }
    *slope = -(0.5 + moment / total) / kappa;
    return SIMRUN_LOG_SQRT_2PI + simrun_log(total / sqrt(kappa));
}

SIMRUN_INLINE real von_mises_lpdf_partials(real y, real mu, real kappa, real *d_y, real *d_mu,
                                           real *d_kappa) {
    *d_y = *d_mu = *d_kappa = 0;
    if (!simrun_is_scale(kappa))
        return NAN;
    real sine = sin(0.5 * (y - mu)), fall = 2 * sine * sine;
    real slope, log_constant = simrun_von_mises_constant(kappa, &slope);
    *d_mu = kappa * sin(y - mu);
    *d_y = -*d_mu;
    *d_kappa = -fall - slope;
    return -kappa * fall - log_constant;
}

SIMRUN_INLINE real von_mises_lpdf(real y, real mu, real kappa) {
    real unused;
    return von_mises_lpdf_partials(y, mu, kappa, &unused, &unused, &unused);
}

// The tail from `angle`, which is from 0 to below pi, with its slopes by that and by kappa.
SIMRUN_INLINE simrun_tail simrun_outer_von_mises_tail(real angle, real kappa) {
    real sine = sin(0.5 * angle), cosine = cos(0.5 * angle),
         rise = 0.5 * SIMRUN_QUADRATURE_FALL / kappa;
    real length = SIMRUN_PI - angle, total = 0, moment = 0;
    if (rise < cosine * cosine) // the squared sine of half the angle rises so much before pi
        length =
            2 *
            asin(rise / (sqrt(sine * sine + rise) * cosine + sqrt(cosine * cosine - rise) * sine));
    for (int i = 0; i < SIMRUN_QUADRATURE_POINTS; i++) {
        real halved = 0.5 * length * simrun_quadrature_node(i),
             fall = 2 * sin(angle + halved) * sin(halved);
        real term = simrun_quadrature_weight(i) * simrun_exp(-kappa * fall);
        total += term;
        moment += term * fall;
    }
    real slope, log_constant = simrun_von_mises_constant(kappa, &slope), fall = 2 * sine * sine;
    return (simrun_tail){simrun_log(total * length) - log_constant - kappa * fall,
                         {-1 / (total * length), -moment / total - slope - fall}};
}

SIMRUN_INLINE simrun_tail simrun_von_mises_tail(real y, real mu, real kappa, bool is_upper) {
    real angle = y - mu;
    if (!simrun_is_scale(kappa) || angle != angle)
        return simrun_invalid_tail();
    if (simrun_abs(angle) >= SIMRUN_PI)
        return simrun_tail_beyond(angle > 0, is_upper);
    simrun_tail tail = simrun_outer_von_mises_tail(simrun_abs(angle), kappa);
    if ((angle > 0) != is_upper)
        tail = simrun_other_tail(tail);
    real slope = angle > 0 ? tail.by[0] : -tail.by[0];
    return (simrun_tail){tail.value, {slope, -slope, tail.by[1]}};
}
SIMRUN_TAILS(von_mises, (real y, real mu, real kappa), (y, mu, kappa), 3, 3)

// Best and Fisher's method (1979), in the tangent of half the angle, which keeps its digits for any
// kappa. The proposal's tangent is a Cauchy draw.
SIMRUN_INLINE real rng_von_mises(Rng *rng, real mu, real kappa) {
    bool is_valid = simrun_can_locate(mu, kappa);
    real least = 0.5 + 0.25 / (hypot((real)0.5, kappa) + kappa), tangent = 0;
    while (is_valid) {
        tangent = rng_cauchy(rng, 0, sqrt(0.5 * least / (0.5 * least + kappa)));
        real c = least + 2 * (kappa * tangent) * (tangent / (1 + tangent * tangent));
        if (rng_uniform(rng) <= c * simrun_exp(1 - c))
            break;
    }
    return simrun_real_if(rng, is_valid, mu + 2 * atan(tangent), mu, kappa, 0);
}

#endif
