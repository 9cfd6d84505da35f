#include "stats/linear_algebra.h"

#include <math.h>
#include <string.h>

#include "stats/lanes.h"

enum { MAX_SWEEPS = 50 };

// Many sums at a time hide the latency of addition.
IN_OCTETS double vector_dot(const double *a, const double *b, size_t n) {
    enum { SUMS = 16 };
    double sums[SUMS] = {0}, total = 0;
    size_t i = 0;
    for (; i + SUMS <= n; i += SUMS)
#pragma GCC unroll 16
        for (size_t j = 0; j < SUMS; j++)
            sums[j] += a[i + j] * b[i + j];
    for (size_t j = 0; n >= SUMS && j < SUMS / 4; j++)
        total += (sums[j] + sums[j + 4]) + (sums[j + 8] + sums[j + 12]);
    for (; i < n; i++)
        total += a[i] * b[i];
    return total;
}

IN_OCTETS void vector_add_multiple(double *restrict to, double weight, const double *restrict from,
                                   size_t n) {
    for (size_t i = 0; i < n; i++)
        to[i] += weight * from[i];
}

void matrix_multiply(const double *a, const double *b, double *out, size_t n) {
    memset(out, 0, n * n * sizeof *out);
    for (size_t i = 0; i < n; i++)
        for (size_t k = 0; k < n; k++)
            for (size_t j = 0; j < n; j++)
                out[i * n + j] += a[i * n + k] * b[k * n + j];
}

void matrix_transpose(double *a, size_t n) {
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < i; j++) {
            double lower = a[i * n + j];
            a[i * n + j] = a[j * n + i];
            a[j * n + i] = lower;
        }
    }
}

bool matrix_cholesky(double *a, size_t n) {
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j <= i; j++) {
            double rest = a[i * n + j];
            for (size_t k = 0; k < j; k++)
                rest -= a[i * n + k] * a[j * n + k];
            if (j == i && !(rest > 0 && isfinite(rest)))
                return false;
            a[j * n + i] = 0;
            a[i * n + j] = j == i ? sqrt(rest) : rest / a[j * n + j];
        }
    }
    return true;
}

static void rotate(double *p, double *q, size_t stride, size_t n, double cosine, double sine) {
    for (size_t k = 0; k < n * stride; k += stride) {
        double first = p[k];
        p[k] = cosine * first - sine * q[k];
        q[k] = sine * first + cosine * q[k];
    }
}

// Jacobi's method, which finds even the small eigenvalues of a badly scaled matrix accurately.
void matrix_diagonalise(double *a, double *vectors, size_t n) {
    for (size_t i = 0; i < n * n; i++)
        vectors[i] = i % (n + 1) == 0;
    for (int sweep = 0, rotated = 1; rotated && sweep < MAX_SWEEPS; sweep++) {
        rotated = 0;
        for (size_t q = 1; q < n; q++) {
            for (size_t p = 0; p < q; p++) {
                double pp = a[p * n + p], qq = a[q * n + q], pq = a[p * n + q];
                if (!(pq * pq > 1e-20 * fabs(pp * qq)))
                    continue;
                double ratio = (qq - pp) / (2 * pq);
                double tangent = copysign(1, ratio) / (fabs(ratio) + sqrt(1 + ratio * ratio));
                double cosine = 1 / sqrt(1 + tangent * tangent), sine = tangent * cosine;
                rotate(a + p * n, a + q * n, 1, n, cosine, sine);
                rotate(a + p, a + q, n, n, cosine, sine);
                rotate(vectors + p * n, vectors + q * n, 1, n, cosine, sine);
                rotated = 1;
            }
        }
    }
}
