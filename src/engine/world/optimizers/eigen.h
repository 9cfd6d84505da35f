// Symmetric eigenproblems, by LAPACK.
#pragma once

#include <stddef.h>

#include "base/error.h"

// The numbers of scratch that eigen_decompose needs.
static inline size_t eigen_scratch_count(size_t n) {
    return 66 * n;
}

// Reads the lower triangle of a row-major matrix, and replaces the rows by its eigenvectors, in
// ascending order of `values`.
MUST_USE bool eigen_decompose(double *matrix, size_t n, double *values, double *scratch,
                              Error *err);
