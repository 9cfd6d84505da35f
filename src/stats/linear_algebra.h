// Vectors, and small dense matrices: n by n, row-major. An output may not be one of the inputs.
#pragma once

#include <stdbool.h>
#include <stddef.h>

double vector_dot(const double *a, const double *b, size_t n);

// to += weight from
void vector_add_multiple(double *restrict to, double weight, const double *restrict from, size_t n);

// out = a b
void matrix_multiply(const double *a, const double *b, double *out, size_t n);

void matrix_transpose(double *a, size_t n);

// Replaces a symmetric matrix by its lower Cholesky factor; false if it is not positive definite.
bool matrix_cholesky(double *a, size_t n);

// Leaves a symmetric matrix's eigenvalues on its diagonal, and the vectors in rows.
void matrix_diagonalise(double *a, double *vectors, size_t n);
