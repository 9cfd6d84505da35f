// Log densities on the whole real line, with a location mu and a scale sigma.
#ifndef SIMRUN_CONTINUOUS_H
#define SIMRUN_CONTINUOUS_H

#include <simrun/math/gamma.h>
#include <simrun/math/special.h>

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
    real inverse = 1 / sigma, z = (y - mu) * inverse, weight = 2 * (1 / (1 + z * z));
    *d_mu = weight * z * inverse;
    *d_y = -*d_mu;
    *d_sigma = (1 - weight) * inverse;
    return -simrun_log1p_square(z) - (simrun_log(sigma) + SIMRUN_LOG_PI);
}

SIMRUN_INLINE real cauchy_lpdf(real y, real mu, real sigma) {
    real unused;
    return cauchy_lpdf_partials(y, mu, sigma, &unused, &unused, &unused);
}

// log(Gamma((nu + 1) / 2) / Gamma(nu / 2) / sqrt(nu pi)) and its slope. NaN unless 0 < nu < inf.
SIMRUN_INLINE real simrun_student_t_constant(real nu, real *slope) {
    real upper_slope, lower_slope, log_growth = simrun_log1p(1 / nu);
    real errors = simrun_stirling_error(0.5 * nu + 0.5, &upper_slope) -
                  simrun_stirling_error(0.5 * nu, &lower_slope);
    *slope = 0.5 * (upper_slope - lower_slope + log_growth - 1 / (nu + 1));
    return errors + 0.5 * (nu * log_growth - 1) - SIMRUN_LOG_SQRT_2PI;
}

SIMRUN_INLINE real student_t_lpdf_partials(real y, real nu, real mu, real sigma, real *d_y,
                                           real *d_nu, real *d_mu, real *d_sigma) {
    real constant_slope, log_constant = simrun_student_t_constant(nu, &constant_slope);
    real inverse = 1 / sigma, z = (y - mu) * inverse, weight = (nu + 1) / (nu + z * z);
    real weighted_square = z * z == INFINITY ? nu + 1 : weight * z * z;
    real log_kernel = simrun_log1p_square(z * (1 / sqrt(nu)));
    *d_mu = weight * z * inverse;
    *d_y = -*d_mu;
    *d_sigma = (weighted_square - 1) * inverse;
    real share = weighted_square * (1 / (nu + 1)), log_ratio = -log_kernel;
    *d_nu = constant_slope + 0.5 * (share * (1 / nu) - simrun_deviance(1, -share, &log_ratio));
    return log_constant - simrun_log(sigma) - 0.5 * (nu + 1) * log_kernel;
}

SIMRUN_INLINE real student_t_lpdf(real y, real nu, real mu, real sigma) {
    real unused;
    return student_t_lpdf_partials(y, nu, mu, sigma, &unused, &unused, &unused, &unused);
}

SIMRUN_INLINE real double_exponential_lpdf_partials(real y, real mu, real sigma, real *d_y,
                                                    real *d_mu, real *d_sigma) {
    real inverse = 1 / sigma, distance = simrun_abs(y - mu) * inverse;
    *d_mu = ((y > mu) - (y < mu)) * inverse;
    *d_y = -*d_mu;
    *d_sigma = (distance - 1) * inverse;
    return -distance - (simrun_log(sigma) + SIMRUN_LOG_2);
}

SIMRUN_INLINE real double_exponential_lpdf(real y, real mu, real sigma) {
    real unused;
    return double_exponential_lpdf_partials(y, mu, sigma, &unused, &unused, &unused);
}

SIMRUN_INLINE real logistic_lpdf_partials(real y, real mu, real sigma, real *d_y, real *d_mu,
                                          real *d_sigma) {
    real inverse = 1 / sigma, distance = simrun_abs(y - mu) * inverse;
    real tail, correction = 2 * log1p_exp_partials(-distance, &tail), pull = 1 - 2 * tail;
    *d_mu = (y < mu ? -pull : pull) * inverse;
    *d_y = -*d_mu;
    *d_sigma = (distance * pull - 1) * inverse;
    return -distance - correction - simrun_log(sigma);
}

SIMRUN_INLINE real logistic_lpdf(real y, real mu, real sigma) {
    real unused;
    return logistic_lpdf_partials(y, mu, sigma, &unused, &unused, &unused);
}

// log Phi(z) and its slope. Far to the left, the slope is Laplace's continued fraction, and the
// value follows from it.
SIMRUN_INLINE real simrun_log_normal_cdf(real z, real *slope) {
    real log_density = -0.5 * z * z - SIMRUN_LOG_SQRT_2PI;
    if (z < -5) {
        real fraction = -z;
        for (int k = SIMRUN_DOUBLE ? 28 : 8; k > 0; k--)
            fraction = k / fraction - z;
        *slope = fraction;
        return log_density - simrun_log(fraction);
    }
    real tail = 0.5 * erfc(simrun_abs(z) * SIMRUN_SQRT_HALF);
    *slope = simrun_exp(log_density) / (z < 0 ? tail : 1 - tail);
    return z < 0 ? simrun_log(tail) : simrun_log1p(-tail);
}

SIMRUN_INLINE real normal_lcdf_partials(real y, real mu, real sigma, real *d_y, real *d_mu,
                                        real *d_sigma) {
    real inverse = 1 / sigma, z = (y - mu) * inverse;
    real slope, value = simrun_log_normal_cdf(z, &slope);
    *d_y = slope * inverse;
    *d_mu = -*d_y;
    *d_sigma = simrun_times(-slope * inverse, z);
    return sigma > 0 ? value : NAN;
}

SIMRUN_INLINE real normal_lcdf(real y, real mu, real sigma) {
    real unused;
    return normal_lcdf_partials(y, mu, sigma, &unused, &unused, &unused);
}

SIMRUN_INLINE real normal_lccdf_partials(real y, real mu, real sigma, real *d_y, real *d_mu,
                                         real *d_sigma) {
    return normal_lcdf_partials(mu, y, sigma, d_mu, d_y, d_sigma);
}

SIMRUN_INLINE real normal_lccdf(real y, real mu, real sigma) {
    return normal_lcdf(mu, y, sigma);
}

#endif
