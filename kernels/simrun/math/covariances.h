// Covariance matrices of Gaussian processes. Each sets out[n][n], both triangles, from the points
// x[n][dimensions].
#ifndef SIMRUN_COVARIANCES_H
#define SIMRUN_COVARIANCES_H

#include <simrun/arrays.h>
#include <simrun/math/elementary.h>

// Twice Matern's smoothness, which for the squared exponential is infinite.
enum { SIMRUN_EXPONENTIAL = 1, SIMRUN_MATERN_32 = 3, SIMRUN_MATERN_52 = 5, SIMRUN_EXP_QUAD };

#define SIMRUN_COVARIANCE(shape, out, x, sigma, length_scale, n, dimensions)                \
    simrun_covariance(shape, SIMRUN_WRITABLE(out), SIMRUN_ARRAY(x), sigma, length_scale, n, \
                      dimensions)
#define SIMRUN_COVARIANCE_ADJOINT(shape, out, x, sigma, length_scale, n, dimensions, d_out, d_x, \
                                  d_sigma, d_length_scale)                                       \
    simrun_covariance_adjoint(shape, SIMRUN_ARRAY(x), sigma, length_scale, n, dimensions,        \
                              SIMRUN_WRITABLE(d_out), SIMRUN_ARRAY(d_x), d_sigma, d_length_scale)

SIMRUN_SIGNATURE(void gp_exp_quad_cov(real out[n * n], const real x[n * dimensions], real sigma,
                                      real length_scale, int n, int dimensions));
#define gp_exp_quad_cov(out, x, sigma, length_scale, n, dimensions) \
    SIMRUN_COVARIANCE(SIMRUN_EXP_QUAD, out, x, sigma, length_scale, n, dimensions)
#define gp_exp_quad_cov_adjoint(out, x, sigma, length_scale, n, dimensions, d_out, d_x, d_sigma,  \
                                d_length_scale)                                                   \
    SIMRUN_COVARIANCE_ADJOINT(SIMRUN_EXP_QUAD, out, x, sigma, length_scale, n, dimensions, d_out, \
                              d_x, d_sigma, d_length_scale)

SIMRUN_SIGNATURE(void gp_exponential_cov(real out[n * n], const real x[n * dimensions], real sigma,
                                         real length_scale, int n, int dimensions));
#define gp_exponential_cov(out, x, sigma, length_scale, n, dimensions) \
    SIMRUN_COVARIANCE(SIMRUN_EXPONENTIAL, out, x, sigma, length_scale, n, dimensions)
#define gp_exponential_cov_adjoint(out, x, sigma, length_scale, n, dimensions, d_out, d_x,    \
                                   d_sigma, d_length_scale)                                   \
    SIMRUN_COVARIANCE_ADJOINT(SIMRUN_EXPONENTIAL, out, x, sigma, length_scale, n, dimensions, \
                              d_out, d_x, d_sigma, d_length_scale)

SIMRUN_SIGNATURE(void gp_matern32_cov(real out[n * n], const real x[n * dimensions], real sigma,
                                      real length_scale, int n, int dimensions));
#define gp_matern32_cov(out, x, sigma, length_scale, n, dimensions) \
    SIMRUN_COVARIANCE(SIMRUN_MATERN_32, out, x, sigma, length_scale, n, dimensions)
#define gp_matern32_cov_adjoint(out, x, sigma, length_scale, n, dimensions, d_out, d_x, d_sigma,   \
                                d_length_scale)                                                    \
    SIMRUN_COVARIANCE_ADJOINT(SIMRUN_MATERN_32, out, x, sigma, length_scale, n, dimensions, d_out, \
                              d_x, d_sigma, d_length_scale)

SIMRUN_SIGNATURE(void gp_matern52_cov(real out[n * n], const real x[n * dimensions], real sigma,
                                      real length_scale, int n, int dimensions));
#define gp_matern52_cov(out, x, sigma, length_scale, n, dimensions) \
    SIMRUN_COVARIANCE(SIMRUN_MATERN_52, out, x, sigma, length_scale, n, dimensions)
#define gp_matern52_cov_adjoint(out, x, sigma, length_scale, n, dimensions, d_out, d_x, d_sigma,   \
                                d_length_scale)                                                    \
    SIMRUN_COVARIANCE_ADJOINT(SIMRUN_MATERN_52, out, x, sigma, length_scale, n, dimensions, d_out, \
                              d_x, d_sigma, d_length_scale)

// The correlation at a squared distance, in length scales, and its slope by that square.
SIMRUN_INLINE real simrun_correlation(int shape, real squared, real *slope) {
    real s = shape == SIMRUN_EXP_QUAD ? 0.5 * squared : simrun_sqrt(shape * squared);
    real decay = simrun_exp(-s);
    *slope = shape == SIMRUN_EXP_QUAD    ? -0.5 * decay
             : shape == SIMRUN_MATERN_52 ? simrun_times(decay, -5.0 / 6 * (1 + s))
             : shape == SIMRUN_MATERN_32 ? -1.5 * decay
             : s > 0                     ? -0.5 * decay / s
                                         : 0;
    return simrun_times(decay, shape == SIMRUN_MATERN_52   ? 1 + s * (1 + s / 3)
                               : shape == SIMRUN_MATERN_32 ? 1 + s
                                                           : 1);
}

SIMRUN_INLINE real simrun_squared_distance(simrun_array x, int dimensions, int i, int j,
                                           real inverse) {
    real total = 0;
    for (int k = 0; k < dimensions; k++) {
        real gap =
            (simrun_get(x, i * dimensions + k) - simrun_get(x, j * dimensions + k)) * inverse;
        total += gap * gap;
    }
    return total;
}

SIMRUN_INLINE void simrun_covariance(int shape, simrun_array out, simrun_array x, real sigma,
                                     real length_scale, int n, int dimensions) {
    real variance = sigma >= 0 && length_scale > 0 ? sigma * sigma : NAN, unused;
    for (int i = 0; i < n; i++) {
        simrun_set(out, i * n + i, variance);
        for (int j = 0; j < i; j++) {
            real squared = simrun_squared_distance(x, dimensions, i, j, 1 / length_scale);
            real value = variance * simrun_correlation(shape, squared, &unused);
            simrun_set(out, i * n + j, value);
            simrun_set(out, j * n + i, value);
        }
    }
}

SIMRUN_INLINE void simrun_covariance_adjoint(int shape, simrun_array x, real sigma,
                                             real length_scale, int n, int dimensions,
                                             simrun_array d_out, simrun_array d_x, real *d_sigma,
                                             real *d_length_scale) {
    real inverse = 1 / length_scale, by_variance = 0, by_log_squares = 0, slope;
    for (int i = 0; i < n; i++) {
        by_variance += simrun_take(d_out, i * n + i);
        for (int j = 0; j < i; j++) {
            real seed = simrun_take(d_out, i * n + j) + simrun_take(d_out, j * n + i);
            real squared = simrun_squared_distance(x, dimensions, i, j, inverse);
            by_variance += seed * simrun_correlation(shape, squared, &slope);
            real by_square = seed * slope * (sigma * sigma);
            by_log_squares += simrun_times(by_square, squared);
            for (int k = 0; k < dimensions; k++) {
                real gap = simrun_get(x, i * dimensions + k) - simrun_get(x, j * dimensions + k);
                real pull = 2 * by_square * (gap * inverse) * inverse;
                simrun_add(d_x, i * dimensions + k, pull);
                simrun_add(d_x, j * dimensions + k, -pull);
            }
        }
    }
    *d_sigma += 2 * sigma * by_variance;
    *d_length_scale -= 2 * by_log_squares * inverse;
}

#endif
