// The chi-square distribution. Its tails are in tails/continuous.h.
#ifndef SIMRUN_CHI_SQUARE_H
#define SIMRUN_CHI_SQUARE_H

#include <simrun/densities/bounded.h>
#include <simrun/random/reals.h>

SIMRUN_INLINE real chi_square_lpdf_partials(real y, real nu, real *d_y, real *d_nu) {
    real d_shape, unused, value = gamma_lpdf_partials(y, 0.5 * nu, 0.5, d_y, &d_shape, &unused);
    *d_nu = 0.5 * d_shape;
    return value;
}

SIMRUN_INLINE real chi_square_lpdf(real y, real nu) {
    return gamma_lpdf(y, 0.5 * nu, 0.5);
}

SIMRUN_INLINE real rng_chi_square(Rng *rng, real nu) {
    real draw = 2 * simrun_rng_gamma(rng, 0.5 * nu);
    return simrun_real_if(rng, simrun_is_positive(0.5 * nu), draw, nu, 0, 0);
}

#endif
