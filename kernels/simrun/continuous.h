// Log densities on the whole real line, with a location mu and a scale sigma.
#ifndef SIMRUN_CONTINUOUS_H
#define SIMRUN_CONTINUOUS_H

#include <simrun/gamma.h>
#include <simrun/special.h>

// Needs no test of sigma: the logarithm is NaN below 0, and the sum is NaN at 0.
SIMRUN_INLINE real normal_lpdf_partials(real y, real mu, real sigma, real *d_y, real *d_mu,
                                        real *d_sigma) {
    real inverse = 1 / sigma, z = (y - mu) * inverse;
    *d_mu = z * inverse;
    *d_y = -*d_mu;
    *d_sigma = (z * z - 1) * inverse;
    return -0.5 * z * z - (simrun_log(sigma) + SIMRUN_LOG_SQRT_2PI);
}

SIMRUN_INLINE real normal_lpdf(real y, real mu, real sigma) {
    real unused;
    return normal_lpdf_partials(y, mu, sigma, &unused, &unused, &unused);
}

SIMRUN_INLINE real cauchy_lpdf_partials(real y, real mu, real sigma, real *d_y, real *d_mu,
                                        real *d_sigma) {
    real inverse = 1 / sigma, z = (y - mu) * inverse, weight = 2 / (1 + z * z);
    *d_mu = weight * z * inverse;
    *d_y = -*d_mu;
    *d_sigma = (1 - weight) * inverse;
    return -simrun_log1p_square(z) - (simrun_log(sigma) + SIMRUN_LOG_PI);
}

SIMRUN_INLINE real cauchy_lpdf(real y, real mu, real sigma) {
    real unused;
    return cauchy_lpdf_partials(y, mu, sigma, &unused, &unused, &unused);
}

SIMRUN_INLINE real student_t_lpdf_partials(real y, real nu, real mu, real sigma, real *d_y,
                                           real *d_nu, real *d_mu, real *d_sigma) {
    real upper_slope, lower_slope, log_step = simrun_log1p(1 / nu);
    real constant_term = simrun_stirling_error(0.5 * nu + 0.5, &upper_slope) -
                         simrun_stirling_error(0.5 * nu, &lower_slope) + 0.5 * (nu * log_step - 1) -
                         SIMRUN_LOG_SQRT_2PI;
    real inverse = 1 / sigma, z = (y - mu) * inverse, weight = (nu + 1) / (nu + z * z);
    real log_kernel = simrun_log1p_square(z * rsqrt(nu));
    *d_mu = weight * z * inverse;
    *d_y = -*d_mu;
    *d_sigma = (weight * z * z - 1) * inverse;
    *d_nu = 0.5 * (upper_slope - lower_slope + log_step - 1 / (nu + 1) + weight * z * z / nu -
                   log_kernel);
    return constant_term - simrun_log(sigma) - 0.5 * (nu + 1) * log_kernel;
}

SIMRUN_INLINE real student_t_lpdf(real y, real nu, real mu, real sigma) {
    real unused;
    return student_t_lpdf_partials(y, nu, mu, sigma, &unused, &unused, &unused, &unused);
}

#endif
