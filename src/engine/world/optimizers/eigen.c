#include "engine/world/optimizers/eigen.h"

// Fortran passes the lengths of strings last.
void dsyev_(const char *job, const char *triangle, const int *n, double *matrix, const int *stride,
            double *values, double *scratch, const int *scratch_count, int *info, size_t job_length,
            size_t triangle_length);

// Present only where LAPACK is OpenBLAS, whose sums depend on its number of threads.
void openblas_set_num_threads(int threads) __attribute__((weak));

bool eigen_decompose(double *matrix, size_t n, double *values, double *scratch, Error *err) {
    if (openblas_set_num_threads)
        openblas_set_num_threads(1);
    int order = (int)n, scratch_count = (int)eigen_scratch_count(n), info;
    // Fortran's columns are our rows, so its upper triangle is our lower.
    dsyev_("V", "U", &order, matrix, &order, values, scratch, &scratch_count, &info, 1, 1);
    return info == 0 ||
           fail(err, "LAPACK could not decompose the covariance (dsyev gave %d)", info);
}
