// Cholesky factors and triangular solves, in place. Only lower triangles are read.
#ifndef SIMRUN_CHOLESKY_H
#define SIMRUN_CHOLESKY_H

#include <simrun/math/linear_algebra.h>

// Replaces a[n][n] by its lower triangular factor. If a is not positive definite, the diagonal is
// NaN from the first bad pivot on.
SIMRUN_SIGNATURE(void cholesky_decompose(real a[n * n], int n));
#define cholesky_decompose(a, n) simrun_cholesky_decompose(SIMRUN_WRITABLE(a), n)
#define cholesky_decompose_adjoint(a, n, d_a) \
    simrun_cholesky_decompose_adjoint(SIMRUN_ARRAY(a), n, SIMRUN_WRITABLE(d_a))

SIMRUN_INLINE void simrun_cholesky_decompose(simrun_array a, int n) {
    for (int j = 0; j < n; j++) {
        real pivot = simrun_get(a, j * n + j) - simrun_row_product(a, n, j, j, j);
        real diagonal = pivot > 0 ? sqrt(pivot) : NAN, inverse = 1 / diagonal;
        simrun_set(a, j * n + j, diagonal);
        for (int i = j + 1; i < n; i++) {
            real rest = simrun_get(a, i * n + j) - simrun_row_product(a, n, i, j, j);
            simrun_set(a, i * n + j, rest * inverse);
            simrun_set(a, j * n + i, 0);
        }
    }
}

// The loops above, backwards.
SIMRUN_INLINE void simrun_cholesky_decompose_adjoint(simrun_array a, int n, simrun_array d_a) {
    for (int j = n - 1; j >= 0; j--) {
        real inverse = 1 / simrun_get(a, j * n + j), d_diagonal = simrun_get(d_a, j * n + j);
        for (int i = j + 1; i < n; i++) {
            real d_rest = simrun_get(d_a, i * n + j) * inverse;
            d_diagonal -= d_rest * simrun_get(a, i * n + j);
            simrun_set(d_a, i * n + j, d_rest);
            simrun_set(d_a, j * n + i, 0);
            simrun_row_product_adjoint(a, n, i, j, j, d_a, -d_rest);
        }
        real d_pivot = 0.5 * d_diagonal * inverse;
        simrun_set(d_a, j * n + j, d_pivot);
        simrun_row_product_adjoint(a, n, j, j, j, d_a, -d_pivot);
    }
}

// Replaces b[n] by the x that solves factor x = b.
SIMRUN_SIGNATURE(void mdivide_left_tri_low(const real factor[n * n], real b[n], int n));
#define mdivide_left_tri_low(factor, b, n) simrun_solve(SIMRUN_ARRAY(factor), SIMRUN_WRITABLE(b), n)
#define mdivide_left_tri_low_adjoint(factor, b, n, d_factor, d_b)                          \
    simrun_solve_adjoint(SIMRUN_ARRAY(factor), SIMRUN_ARRAY(b), n, SIMRUN_ARRAY(d_factor), \
                         SIMRUN_WRITABLE(d_b))

// Replaces b[n] by the x that solves x factor = b, which is factor' x = b.
SIMRUN_SIGNATURE(void mdivide_right_tri_low(real b[n], const real factor[n * n], int n));
#define mdivide_right_tri_low(b, factor, n) \
    simrun_solve_transposed(SIMRUN_ARRAY(factor), SIMRUN_WRITABLE(b), n)
#define mdivide_right_tri_low_adjoint(b, factor, n, d_b, d_factor)            \
    simrun_solve_transposed_adjoint(SIMRUN_ARRAY(factor), SIMRUN_ARRAY(b), n, \
                                    SIMRUN_ARRAY(d_factor), SIMRUN_WRITABLE(d_b))

SIMRUN_INLINE void simrun_solve(simrun_array factor, simrun_array b, int n) {
    for (int i = 0; i < n; i++) {
        real rest = simrun_get(b, i);
        for (int j = 0; j < i; j++)
            rest -= simrun_get(factor, i * n + j) * simrun_get(b, j);
        simrun_set(b, i, rest / simrun_get(factor, i * n + i));
    }
}

SIMRUN_INLINE void simrun_solve_transposed(simrun_array factor, simrun_array b, int n) {
    for (int i = n - 1; i >= 0; i--) {
        real x = simrun_get(b, i) / simrun_get(factor, i * n + i);
        simrun_set(b, i, x);
        for (int j = 0; j < i; j++)
            simrun_add(b, j, -simrun_get(factor, i * n + j) * x);
    }
}

// Subtracts the lower triangle of left right' from a[n][n].
SIMRUN_INLINE void simrun_subtract_outer(simrun_array a, simrun_array left, simrun_array right,
                                         int n) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= i; j++)
            simrun_add(a, i * n + j, -simrun_get(left, i) * simrun_get(right, j));
}

SIMRUN_INLINE void simrun_solve_adjoint(simrun_array factor, simrun_array x, int n,
                                        simrun_array d_factor, simrun_array d_b) {
    simrun_solve_transposed(factor, d_b, n);
    simrun_subtract_outer(d_factor, d_b, x, n);
}

SIMRUN_INLINE void simrun_solve_transposed_adjoint(simrun_array factor, simrun_array x, int n,
                                                   simrun_array d_factor, simrun_array d_b) {
    simrun_solve(factor, d_b, n);
    simrun_subtract_outer(d_factor, x, d_b, n);
}

#endif
