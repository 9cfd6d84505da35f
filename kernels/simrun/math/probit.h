// The standard normal distribution function, and its inverse.
#ifndef SIMRUN_PROBIT_H
#define SIMRUN_PROBIT_H

#include <simrun/densities/continuous.h>

SIMRUN_INLINE real Phi_partials(real x, real *d_x) {
    *d_x = simrun_exp(-0.5 * x * x - SIMRUN_LOG_SQRT_2PI);
    return 0.5 * erfc(-x * SIMRUN_SQRT_HALF);
}

SIMRUN_INLINE real Phi(real x) {
    real unused;
    return Phi_partials(x, &unused);
}

// Halley's method on the logarithm, from formula 26.2.23 of Abramowitz and Stegun, which errs by
// under 4.5e-4.
SIMRUN_INLINE real inv_Phi_partials(real p, real *d_p) {
    real tail = p < 0.5 ? p : 1 - p, log_tail = simrun_log(tail), t = sqrt(-2 * log_tail), slope;
    real z = (2.515517 + t * (0.802853 + t * 0.010328)) /
                 (1 + t * (1.432788 + t * (0.189269 + t * 0.001308))) -
             t;
    for (int i = 0; i < (SIMRUN_DOUBLE ? 3 : 2); i++) {
        real excess = simrun_log_normal_cdf(z, &slope) - log_tail;
        z -= excess / (slope + 0.5 * excess * (z + slope));
    }
    *d_p = tail == 0 ? INFINITY : 1 / (tail * slope);
    z = tail == 0 ? -INFINITY : tail == 0.5 ? 0 : z;
    return p > 0.5 ? -z : z;
}

SIMRUN_INLINE real inv_Phi(real p) {
    real unused;
    return inv_Phi_partials(p, &unused);
}

#endif
