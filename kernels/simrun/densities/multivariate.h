// Log densities of vectors and of Cholesky factors.
#ifndef SIMRUN_MULTIVARIATE_H
#define SIMRUN_MULTIVARIATE_H

#include <simrun/densities/bounded.h>
#include <simrun/densities/categorical.h>
#include <simrun/math/cholesky.h>

SIMRUN_INLINE bool simrun_all_positive(simrun_array x, int n, int stride) {
    bool positive = true;
    for (int i = 0; i < n; i++)
        positive &= simrun_is_positive(simrun_get(x, i * stride));
    return positive;
}

SIMRUN_SIGNATURE(real dirichlet_lpdf(const real theta[n], const real alpha[n], int n));
#define dirichlet_lpdf(theta, alpha, n) \
    simrun_dirichlet(SIMRUN_ARRAY(theta), SIMRUN_ARRAY(alpha), n)
#define dirichlet_lpdf_adjoint(theta, alpha, n, d_theta, d_alpha, seed)                          \
    simrun_dirichlet_adjoint(SIMRUN_ARRAY(theta), SIMRUN_ARRAY(alpha), n, SIMRUN_ARRAY(d_theta), \
                             SIMRUN_ARRAY(d_alpha), seed)

// Gamma densities whose rate is the sum of alpha, given that their values add up to 1. On the
// simplex this is the usual formula, and it does not magnify the rounding of theta's sum.
SIMRUN_INLINE real simrun_dirichlet(simrun_array theta, simrun_array alpha, int n) {
    if (!simrun_all_positive(alpha, n, 1) || isnan(simrun_sum(theta, n)))
        return NAN;
    if (!simrun_is_simplex(theta, n))
        return -INFINITY;
    real total = simrun_sum(alpha, n), unused, value = simrun_log_gamma_rest(total, &unused);
    for (int i = 0; i < n; i++)
        value += gamma_lpdf(simrun_get(theta, i), simrun_get(alpha, i), total);
    return value;
}

SIMRUN_INLINE void simrun_dirichlet_adjoint(simrun_array theta, simrun_array alpha, int n,
                                            simrun_array d_theta, simrun_array d_alpha, real seed) {
    real total = simrun_sum(alpha, n), d_total, d_value, d_shape, d_rate;
    simrun_log_gamma_rest(total, &d_total);
    for (int i = 0; i < n; i++) {
        gamma_lpdf_partials(simrun_get(theta, i), simrun_get(alpha, i), total, &d_value, &d_shape,
                            &d_rate);
        simrun_add(d_theta, i, seed * d_value);
        simrun_add(d_alpha, i, seed * d_shape);
        d_total += d_rate;
    }
    for (int i = 0; i < n; i++)
        simrun_add(d_alpha, i, seed * d_total);
}

// Private room for n reals. Without variable-length arrays, an n that is not a constant gets the
// length of the factor's rows, if its type shows one, and at least 64.
#ifdef SIMRUN_HOST
#define SIMRUN_ROOM(factor, n) 4096
#else
#define SIMRUN_ROW_LENGTH(matrix) (sizeof(*(matrix)) / sizeof(real))
#define SIMRUN_ROOM(factor, n)                                    \
    (__builtin_constant_p(n)          ? (n)                       \
     : SIMRUN_ROW_LENGTH(factor) > 64 ? SIMRUN_ROW_LENGTH(factor) \
                                      : 64)
#endif

SIMRUN_SIGNATURE(real multi_normal_cholesky_lpdf(const real y[n], const real mu[n],
                                                 const real factor[n * n], int n));
#define multi_normal_cholesky_lpdf(y, mu, factor, n)                                    \
    ({                                                                                  \
        real simrun_room[SIMRUN_ROOM(factor, n)];                                       \
        simrun_multi_normal(SIMRUN_ARRAY(y), SIMRUN_ARRAY(mu), SIMRUN_ARRAY(factor), n, \
                            simrun_room, sizeof simrun_room / sizeof(real));            \
    })
#define multi_normal_cholesky_lpdf_adjoint(y, mu, factor, n, d_y, d_mu, d_factor, seed)            \
    ({                                                                                             \
        real simrun_room[SIMRUN_ROOM(factor, n)];                                                  \
        simrun_multi_normal_adjoint(SIMRUN_ARRAY(y), SIMRUN_ARRAY(mu), SIMRUN_ARRAY(factor), n,    \
                                    SIMRUN_ARRAY(d_y), SIMRUN_ARRAY(d_mu), SIMRUN_ARRAY(d_factor), \
                                    seed, simrun_room, sizeof simrun_room / sizeof(real));         \
    })

// Solves factor z = y - mu. Returns the sum of |y - mu|, since an infinite one makes z NaN.
SIMRUN_INLINE real simrun_solve_residual(real *z, simrun_array y, simrun_array mu,
                                         simrun_array factor, int n) {
    real distance = 0;
    for (int i = 0; i < n; i++) {
        z[i] = simrun_get(y, i) - simrun_get(mu, i);
        distance += simrun_abs(z[i]);
    }
    simrun_solve(factor, simrun_wrap(z), n);
    return distance;
}

SIMRUN_INLINE real simrun_multi_normal(simrun_array y, simrun_array mu, simrun_array factor, int n,
                                       real *z, int room) {
    if (n > room || !simrun_all_positive(factor, n, n + 1))
        return NAN;
    real distance = simrun_solve_residual(z, y, mu, factor, n), squares = 0, log_scale = 0;
    for (int i = 0; i < n; i++) {
        squares += z[i] * z[i];
        log_scale += simrun_log(simrun_get(factor, i * n + i)) + SIMRUN_LOG_SQRT_2PI;
    }
    return distance == INFINITY ? -INFINITY : -0.5 * squares - log_scale;
}

// Solves factor' w = z from the last row up. Row i of the factor's adjoint needs only w[i] and
// z[0] to z[i], so w can take z's place.
SIMRUN_INLINE void simrun_multi_normal_adjoint(simrun_array y, simrun_array mu, simrun_array factor,
                                               int n, simrun_array d_y, simrun_array d_mu,
                                               simrun_array d_factor, real seed, real *z,
                                               int room) {
    if (n > room)
        return; // the value is NaN
    simrun_solve_residual(z, y, mu, factor, n);
    for (int i = n - 1; i >= 0; i--) {
        real inverse = 1 / simrun_get(factor, i * n + i), w = z[i];
        for (int j = i + 1; j < n; j++)
            w -= simrun_get(factor, j * n + i) * z[j];
        w *= inverse;
        simrun_add(d_y, i, -seed * w);
        simrun_add(d_mu, i, seed * w);
        for (int j = 0; j <= i; j++)
            simrun_add(d_factor, i * n + j, seed * (w * z[j] - (j == i ? inverse : 0)));
        z[i] = w;
    }
}

SIMRUN_SIGNATURE(real lkj_corr_cholesky_lpdf(const real factor[n * n], real eta, int n));
#define lkj_corr_cholesky_lpdf(factor, eta, n) simrun_lkj(SIMRUN_ARRAY(factor), eta, n)
#define lkj_corr_cholesky_lpdf_adjoint(factor, eta, n, d_factor, d_eta, seed) \
    simrun_lkj_adjoint(SIMRUN_ARRAY(factor), eta, n, SIMRUN_ARRAY(d_factor), d_eta, seed)

// The rows are independent. The first i elements of row i lie in the unit ball with a density
// proportional to diagonal^(2 shape - 2) (Lewandowski, Kurowicka and Joe, 2009).
SIMRUN_INLINE real simrun_lkj_shape(real eta, int n, int i) {
    return eta + 0.5 * (n - 1 - i);
}

SIMRUN_INLINE real simrun_lkj(simrun_array factor, real eta, int n) {
    real value = simrun_is_positive(eta) ? 0 : NAN, unused;
    for (int i = 0; i < n; i++) {
        real shape = simrun_lkj_shape(eta, n, i), diagonal = simrun_get(factor, i * n + i);
        real length = simrun_row_product(factor, n, i, i, i + 1);
        if (length != length)
            return NAN;
        if (diagonal < 0 || !simrun_is_one(length, n))
            value -= INFINITY;
        else if (i > 0)
            value += simrun_times(2 * shape - 2, simrun_log(diagonal)) +
                     simrun_log_gamma_ratio(shape, 0.5 * i, &unused) - 0.5 * i * SIMRUN_LOG_PI;
    }
    return value;
}

SIMRUN_INLINE void simrun_lkj_adjoint(simrun_array factor, real eta, int n, simrun_array d_factor,
                                      real *d_eta, real seed) {
    for (int i = 1; i < n; i++) {
        real shape = simrun_lkj_shape(eta, n, i), diagonal = simrun_get(factor, i * n + i), slope;
        simrun_log_gamma_ratio(shape, 0.5 * i, &slope);
        simrun_add(d_factor, i * n + i, seed * simrun_over(2 * shape - 2, diagonal));
        *d_eta += seed * (2 * simrun_log(diagonal) + slope);
    }
}

#endif
