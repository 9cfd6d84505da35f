// Products of small dense vectors and matrices.
#ifndef SIMRUN_LINEAR_ALGEBRA_H
#define SIMRUN_LINEAR_ALGEBRA_H

#include <simrun/arrays.h>

// Runs a statement for each i below n, unrolled if n is small and known: PoCL can then vectorise
// a loop over observations that encloses it.
// clang-format off
#define SIMRUN_EACH_ELEMENT(i, n, statement)          \
    if (__builtin_constant_p(n) && (n) <= 64) \
        _Pragma("unroll")                     \
        for (int i = 0; i < (n); i++)         \
            statement;                        \
    else                                      \
        for (int i = 0; i < (n); i++)         \
            statement
// clang-format on

SIMRUN_SIGNATURE(real dot_product(const real a[n], const real b[n], int n));
#define dot_product(a, b, n) simrun_dot_product(SIMRUN_ARRAY(a), SIMRUN_ARRAY(b), n)
#define dot_product_adjoint(a, b, n, d_a, d_b, seed)                                   \
    simrun_dot_product_adjoint(SIMRUN_ARRAY(a), SIMRUN_ARRAY(b), n, SIMRUN_ARRAY(d_a), \
                               SIMRUN_ARRAY(d_b), seed)

SIMRUN_INLINE real simrun_dot_product(simrun_array a, simrun_array b, int n) {
    real sum = 0;
    SIMRUN_EACH_ELEMENT(i, n, sum += simrun_get(a, i) * simrun_get(b, i));
    return sum;
}

SIMRUN_INLINE void simrun_dot_product_adjoint(simrun_array a, simrun_array b, int n,
                                              simrun_array d_a, simrun_array d_b, real seed) {
    SIMRUN_EACH_ELEMENT(i, n, simrun_add(d_a, i, seed * simrun_get(b, i)));
    SIMRUN_EACH_ELEMENT(i, n, simrun_add(d_b, i, seed * simrun_get(a, i)));
}

// out[rows][columns] = a[rows][inner] b[inner][columns]
SIMRUN_SIGNATURE(void multiply(real out[rows * columns], const real a[rows * inner],
                               const real b[inner * columns], int rows, int inner, int columns));
#define multiply(out, a, b, rows, inner, columns) \
    simrun_multiply(SIMRUN_WRITABLE(out), SIMRUN_ARRAY(a), SIMRUN_ARRAY(b), rows, inner, columns)
#define multiply_adjoint(out, a, b, rows, inner, columns, d_out, d_a, d_b)          \
    simrun_multiply_adjoint(SIMRUN_ARRAY(a), SIMRUN_ARRAY(b), rows, inner, columns, \
                            SIMRUN_WRITABLE(d_out), SIMRUN_ARRAY(d_a), SIMRUN_ARRAY(d_b))

SIMRUN_INLINE void simrun_multiply(simrun_array out, simrun_array a, simrun_array b, int rows,
                                   int inner, int columns) {
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < columns; j++) {
            real sum = 0;
            for (int k = 0; k < inner; k++)
                sum += simrun_get(a, i * inner + k) * simrun_get(b, k * columns + j);
            simrun_set(out, i * columns + j, sum);
        }
}

SIMRUN_INLINE void simrun_multiply_adjoint(simrun_array a, simrun_array b, int rows, int inner,
                                           int columns, simrun_array d_out, simrun_array d_a,
                                           simrun_array d_b) {
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < columns; j++) {
            real seed = simrun_take(d_out, i * columns + j);
            for (int k = 0; k < inner; k++) {
                simrun_add(d_a, i * inner + k, seed * simrun_get(b, k * columns + j));
                simrun_add(d_b, k * columns + j, seed * simrun_get(a, i * inner + k));
            }
        }
}

// out[rows] = a[rows][columns] x[columns]
SIMRUN_SIGNATURE(void multiply_vector(real out[rows], const real a[rows * columns],
                                      const real x[columns], int rows, int columns));
#define multiply_vector(out, a, x, rows, columns) \
    simrun_multiply(SIMRUN_WRITABLE(out), SIMRUN_ARRAY(a), SIMRUN_ARRAY(x), rows, columns, 1)
#define multiply_vector_adjoint(out, a, x, rows, columns, d_out, d_a, d_x)      \
    simrun_multiply_adjoint(SIMRUN_ARRAY(a), SIMRUN_ARRAY(x), rows, columns, 1, \
                            SIMRUN_WRITABLE(d_out), SIMRUN_ARRAY(d_a), SIMRUN_ARRAY(d_x))

// Row i of out is row i of a, times scales[i].
SIMRUN_SIGNATURE(void diag_pre_multiply(real out[rows * columns], const real scales[rows],
                                        const real a[rows * columns], int rows, int columns));
#define diag_pre_multiply(out, scales, a, rows, columns)                                        \
    simrun_diag_pre_multiply(SIMRUN_WRITABLE(out), SIMRUN_ARRAY(scales), SIMRUN_ARRAY(a), rows, \
                             columns)
#define diag_pre_multiply_adjoint(out, scales, a, rows, columns, d_out, d_scales, d_a)     \
    simrun_diag_pre_multiply_adjoint(SIMRUN_ARRAY(scales), SIMRUN_ARRAY(a), rows, columns, \
                                     SIMRUN_WRITABLE(d_out), SIMRUN_ARRAY(d_scales),       \
                                     SIMRUN_ARRAY(d_a))

SIMRUN_INLINE void simrun_diag_pre_multiply(simrun_array out, simrun_array scales, simrun_array a,
                                            int rows, int columns) {
    for (int i = 0; i < rows; i++)
        for (int j = i * columns; j < (i + 1) * columns; j++)
            simrun_set(out, j, simrun_get(scales, i) * simrun_get(a, j));
}

SIMRUN_INLINE void simrun_diag_pre_multiply_adjoint(simrun_array scales, simrun_array a, int rows,
                                                    int columns, simrun_array d_out,
                                                    simrun_array d_scales, simrun_array d_a) {
    for (int i = 0; i < rows; i++)
        for (int j = i * columns; j < (i + 1) * columns; j++) {
            real seed = simrun_take(d_out, j);
            simrun_add(d_scales, i, seed * simrun_get(a, j));
            simrun_add(d_a, j, seed * simrun_get(scales, i));
        }
}

// c[n][n] += alpha a a', where a is [n][k]. Both triangles are updated.
SIMRUN_SIGNATURE(void rank_k_update(real c[n * n], real alpha, const real a[n * k], int n, int k));
#define rank_k_update(c, alpha, a, n, k) \
    simrun_rank_k_update(SIMRUN_WRITABLE(c), alpha, SIMRUN_ARRAY(a), n, k)
#define rank_k_update_adjoint(c, alpha, a, n, k, d_c, d_alpha, d_a)                           \
    simrun_rank_k_update_adjoint(alpha, SIMRUN_ARRAY(a), n, k, SIMRUN_WRITABLE(d_c), d_alpha, \
                                 SIMRUN_ARRAY(d_a))

// The dot product of the first `count` elements of rows i and j.
SIMRUN_INLINE real simrun_row_product(simrun_array a, int columns, int i, int j, int count) {
    real sum = 0;
    for (int k = 0; k < count; k++)
        sum += simrun_get(a, i * columns + k) * simrun_get(a, j * columns + k);
    return sum;
}

SIMRUN_INLINE void simrun_row_product_adjoint(simrun_array a, int columns, int i, int j, int count,
                                              simrun_array d_a, real seed) {
    for (int k = 0; k < count; k++) {
        simrun_add(d_a, i * columns + k, seed * simrun_get(a, j * columns + k));
        simrun_add(d_a, j * columns + k, seed * simrun_get(a, i * columns + k));
    }
}

SIMRUN_INLINE void simrun_rank_k_update(simrun_array c, real alpha, simrun_array a, int n, int k) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= i; j++) {
            real update = alpha * simrun_row_product(a, k, i, j, k);
            simrun_add(c, i * n + j, update);
            if (j < i)
                simrun_add(c, j * n + i, update);
        }
}

SIMRUN_INLINE void simrun_rank_k_update_adjoint(real alpha, simrun_array a, int n, int k,
                                                simrun_array d_c, real *d_alpha, simrun_array d_a) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= i; j++) {
            real seed = simrun_get(d_c, i * n + j) + (j < i ? simrun_get(d_c, j * n + i) : 0);
            *d_alpha += seed * simrun_row_product(a, k, i, j, k);
            simrun_row_product_adjoint(a, k, i, j, k, d_a, seed * alpha);
        }
}

#endif
