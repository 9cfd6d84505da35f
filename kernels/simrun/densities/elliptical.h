// The multivariate normal and Student t distributions, from a covariance or scale matrix sigma, of
// which only the lower triangle is read. Here a normal is a Student t whose nu is not used.
#ifndef SIMRUN_ELLIPTICAL_H
#define SIMRUN_ELLIPTICAL_H

#include <simrun/random/arrays.h>
#include <simrun/room.h>

// The room holds sigma's Cholesky factor, and then two vectors.
#define SIMRUN_WITH_FACTOR(sigma, n, call) \
    SIMRUN_WITH_ROOM(sigma, n, SIMRUN_SIDE(sigma, n) + 2, call)
#define SIMRUN_SIGMA(sigma, n) SIMRUN_ARRAY(sigma), n, simrun_room, simrun_side

SIMRUN_SIGNATURE(real multi_normal_lpdf(const real y[n], const real mu[n], const real sigma[n * n],
                                        int n));
#define multi_normal_lpdf(y, mu, sigma, n) \
    SIMRUN_WITH_FACTOR(                    \
        sigma, n,                          \
        simrun_elliptical(false, SIMRUN_ARRAY(y), 1, SIMRUN_ARRAY(mu), SIMRUN_SIGMA(sigma, n)))
#define multi_normal_lpdf_adjoint(y, mu, sigma, n, d_y, d_mu, d_sigma, seed)                  \
    SIMRUN_WITH_FACTOR(sigma, n,                                                              \
                       simrun_elliptical_adjoint(false, SIMRUN_ARRAY(y), 1, SIMRUN_ARRAY(mu), \
                                                 SIMRUN_ARRAY(d_y), 0, SIMRUN_ARRAY(d_mu),    \
                                                 SIMRUN_ARRAY(d_sigma), seed,                 \
                                                 SIMRUN_SIGMA(sigma, n)))

SIMRUN_SIGNATURE(real multi_student_t_lpdf(const real y[n], real nu, const real mu[n],
                                           const real sigma[n * n], int n));
#define multi_student_t_lpdf(y, nu, mu, sigma, n) \
    SIMRUN_WITH_FACTOR(                           \
        sigma, n,                                 \
        simrun_elliptical(true, SIMRUN_ARRAY(y), nu, SIMRUN_ARRAY(mu), SIMRUN_SIGMA(sigma, n)))
#define multi_student_t_lpdf_adjoint(y, nu, mu, sigma, n, d_y, d_nu, d_mu, d_sigma, seed)     \
    SIMRUN_WITH_FACTOR(sigma, n,                                                              \
                       simrun_elliptical_adjoint(true, SIMRUN_ARRAY(y), nu, SIMRUN_ARRAY(mu), \
                                                 SIMRUN_ARRAY(d_y), d_nu, SIMRUN_ARRAY(d_mu), \
                                                 SIMRUN_ARRAY(d_sigma), seed,                 \
                                                 SIMRUN_SIGMA(sigma, n)))

SIMRUN_SIGNATURE(void rng_multi_normal(Rng *rng, real out[n], const real mu[n],
                                       const real sigma[n * n], int n));
#define rng_multi_normal(rng, out, mu, sigma, n)                                  \
    SIMRUN_WITH_FACTOR(sigma, n,                                                  \
                       simrun_rng_elliptical(false, rng, SIMRUN_WRITABLE(out), 1, \
                                             SIMRUN_ARRAY(mu), SIMRUN_SIGMA(sigma, n)))

SIMRUN_SIGNATURE(void rng_multi_student_t(Rng *rng, real out[n], real nu, const real mu[n],
                                          const real sigma[n * n], int n));
#define rng_multi_student_t(rng, out, nu, mu, sigma, n)                           \
    SIMRUN_WITH_FACTOR(sigma, n,                                                  \
                       simrun_rng_elliptical(true, rng, SIMRUN_WRITABLE(out), nu, \
                                             SIMRUN_ARRAY(mu), SIMRUN_SIGMA(sigma, n)))

// Whether there is room for the factor, and sigma is positive definite.
SIMRUN_INLINE bool simrun_factorise(real *factor, int side, simrun_array sigma, int n) {
    if (n > side)
        return false;
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= i; j++)
            factor[i * n + j] = simrun_get(sigma, i * n + j);
    simrun_cholesky_decompose(simrun_wrap(factor), n);
    return simrun_all_positive(simrun_wrap(factor), n, n + 1);
}

// The log density where sigma is the identity, at a squared distance from mu; then its slopes by
// that square and by nu.
SIMRUN_INLINE real3 simrun_radial_density(bool is_student, real squared, real nu, int n) {
    if (!is_student)
        return (real3)(-0.5 * squared - n * SIMRUN_LOG_SQRT_2PI, -0.5, 0);
    real upper_slope, lower_slope, log_growth = simrun_log1p(n / nu), total = nu + n;
    real errors = simrun_stirling_error(0.5 * total, &upper_slope) -
                  simrun_stirling_error(0.5 * nu, &lower_slope);
    real log_kernel = simrun_log1p(squared / nu), share = squared / (nu + squared),
         log_ratio = -log_kernel;
    real value = errors + 0.5 * ((total - 1) * log_growth - n - total * log_kernel);
    real by_nu = upper_slope - lower_slope + (log_growth - n / nu * (1 - 1 / total)) +
                 share * n / nu - simrun_deviance(1, -share, &log_ratio);
    return (real3)(value - n * SIMRUN_LOG_SQRT_2PI, -0.5 * total / (nu + squared), 0.5 * by_nu);
}

SIMRUN_INLINE real simrun_elliptical(bool is_student, simrun_array y, real nu, simrun_array mu,
                                     simrun_array sigma, int n, real *factor, int side) {
    if (!simrun_is_positive(nu) || !simrun_factorise(factor, side, sigma, n))
        return NAN;
    real *z = factor + n * n, log_scale = 0;
    if (simrun_solve_residual(z, y, mu, simrun_wrap(factor), n) == INFINITY)
        return -INFINITY;
    for (int i = 0; i < n; i++)
        log_scale += simrun_log(factor[i * n + i]);
    real squared = simrun_dot_product(simrun_wrap(z), simrun_wrap(z), n);
    return simrun_radial_density(is_student, squared, nu, n).x - log_scale;
}

// With w = sigma^-1 (y - mu), the slope by sigma is -slope w w' - sigma^-1 / 2. An element below
// the diagonal stands for two.
SIMRUN_INLINE void simrun_elliptical_adjoint(bool is_student, simrun_array y, real nu,
                                             simrun_array mu, simrun_array d_y, real *d_nu,
                                             simrun_array d_mu, simrun_array d_sigma, real seed,
                                             simrun_array sigma, int n, real *factor, int side) {
    if (!simrun_factorise(factor, side, sigma, n))
        return; // the value is NaN
    real *w = factor + n * n, *column = w + n;
    simrun_solve_residual(w, y, mu, simrun_wrap(factor), n);
    real3 radial = simrun_radial_density(
        is_student, simrun_dot_product(simrun_wrap(w), simrun_wrap(w), n), nu, n);
    simrun_solve_transposed(simrun_wrap(factor), simrun_wrap(w), n);
    if (is_student)
        *d_nu += seed * radial.z;
    for (int j = 0; j < n; j++) {
        simrun_add(d_y, j, 2 * seed * radial.y * w[j]);
        simrun_add(d_mu, j, -2 * seed * radial.y * w[j]);
        for (int i = 0; i < n; i++)
            column[i] = i == j;
        simrun_solve(simrun_wrap(factor), simrun_wrap(column), n);
        simrun_solve_transposed(simrun_wrap(factor), simrun_wrap(column), n);
        for (int i = j; i < n; i++)
            simrun_add(d_sigma, i * n + j,
                       (i == j ? -seed : -2 * seed) * (radial.y * w[i] * w[j] + 0.5 * column[i]));
    }
}

SIMRUN_INLINE void simrun_rng_elliptical(bool is_student, Rng *rng, simrun_array out, real nu,
                                         simrun_array mu, simrun_array sigma, int n, real *factor,
                                         int side) {
    bool is_definite = simrun_factorise(factor, side, sigma, n);
    real total = simrun_sum(mu, n);
    bool is_valid = is_definite && simrun_is_positive(nu) && total == total;
    if (is_valid && is_student) {
        real log_scale, gamma = simrun_rng_scaled_gamma(rng, 0.5 * nu, &log_scale);
        simrun_scale(simrun_wrap(factor), 0, n * n,
                     sqrt(0.5 * nu / gamma) * simrun_exp(-0.5 * log_scale));
    }
    if (is_valid)
        simrun_rng_about(rng, out, mu, simrun_wrap(factor), n);
    if (!simrun_admit(rng, is_valid, n, total, nu))
        simrun_fill_with_stand_in(rng, out, n);
}

#endif
