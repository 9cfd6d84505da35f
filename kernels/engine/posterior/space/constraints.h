// Maps from free coordinates x to constrained values y. Each constraint has three functions:
//   NAME          sets y, and adds to `log_jacobian`
//   NAME_grad     sets the slope g in x from the slope dy in y, adding `weight` Jacobians
//   NAME_inverse  sets x; it is not finite where y breaks the constraint
// The stride of y and dy counts reals. The quick exponential errs about as much as rounding x does.
#ifndef SIMRUN_CONSTRAINTS_H
#define SIMRUN_CONSTRAINTS_H

#include <engine/wide.h>
#include <simrun/math/gamma.h>

// Where a chain has a work-group, these may lie apart from the parameters.
#ifndef SIMRUN_COORDINATES
#define SIMRUN_COORDINATES shared
#define SIMRUN_ADJOINTS shared
#endif

// How far a given simplex's sum, or a correlation factor's row, may be from 1.
#define SIMRUN_UNIT_TOLERANCE 1e-3f

// A share and its complement, each accurate near 0, and their logarithms.
typedef struct {
    real part, rest, log_part, log_rest;
} simrun_split;

SIMRUN_INLINE simrun_split simrun_split_at(real logit) {
    real odds = SIMRUN_QUICK_EXP(-fabs(logit));
    real larger = 1 / (1 + odds), log_larger = -simrun_log1p_of_fraction(odds);
    real smaller = odds * larger, log_smaller = log_larger - fabs(logit);
    return logit < 0 ? (simrun_split){smaller, larger, log_smaller, log_larger}
                     : (simrun_split){larger, smaller, log_larger, log_smaller};
}

// tanh(x / 2) for |x| <= 1, from Lambert's continued fraction: good to the last digits near 0.
SIMRUN_INLINE real simrun_tanh_of_half(real x) {
    real square = x * x, above = SIMRUN_DOUBLE ? 34 : 18, below = 1;
#pragma unroll
    for (int k = SIMRUN_DOUBLE ? 30 : 14; k > 0; k -= 4) {
        real next = k * above + square * below;
        below = above;
        above = next;
    }
    return x * below / above;
}

// Far out, a value rounds to its bound, where a density may be infinite and a subscript that is
// made from it would leave its table. So it stops a step short of any bound but 0, which it never
// reaches by rounding.
SIMRUN_INLINE real simrun_above(real y, real lower) {
    real least = lower + simrun_abs(lower) * REAL_EPSILON;
    return lower != 0 && y < least ? least : y;
}

SIMRUN_INLINE real simrun_below(real y, real upper) {
    real greatest = upper - simrun_abs(upper) * REAL_EPSILON;
    return upper != 0 && y > greatest ? greatest : y;
}

// An absent bound is infinite, and the compiler drops the cases that do not apply.
SIMRUN_INLINE real simrun_bounded(real x, real lower, real upper, simrun_wide *log_jacobian) {
    if (lower == -INFINITY && upper == INFINITY)
        return x;
    if (lower == -INFINITY || upper == INFINITY) {
        *log_jacobian = simrun_wide_add(*log_jacobian, x);
        return upper == INFINITY ? simrun_above(lower + SIMRUN_QUICK_EXP(x), lower)
                                 : simrun_below(upper - SIMRUN_QUICK_EXP(x), upper);
    }
    simrun_split at = simrun_split_at(x);
    real width = upper - lower;
    *log_jacobian = simrun_wide_add(
        *log_jacobian, width > 0 ? simrun_log(width) + at.log_part + at.log_rest : -INFINITY);
    real y = x < 0 ? simrun_above(lower + width * at.part, lower)
                   : simrun_below(upper - width * at.rest, upper);
    // Measured from a bound, a value near 0 would have only the digits that the bound has.
    if (lower < 0 && upper > 0 && fabs(x) < 1)
        y = (lower + upper) / 2 + width / 2 * simrun_tanh_of_half(x);
    return y;
}

SIMRUN_INLINE real simrun_bounded_grad(real x, real lower, real upper, real dy, real weight,
                                       real *d_lower, real *d_upper) {
    if (lower == -INFINITY && upper == INFINITY)
        return dy;
    if (upper == INFINITY) {
        *d_lower += dy;
        return weight + dy * SIMRUN_QUICK_EXP(x);
    }
    if (lower == -INFINITY) {
        *d_upper += dy;
        return weight - dy * SIMRUN_QUICK_EXP(x);
    }
    simrun_split at = simrun_split_at(x);
    real width = upper - lower;
    *d_lower += dy * at.rest - weight / width;
    *d_upper += dy * at.part + weight / width;
    return dy * width * at.part * at.rest + weight * (at.rest - at.part);
}

SIMRUN_INLINE real simrun_bounded_inverse(real y, real lower, real upper) {
    if (lower == -INFINITY && upper == INFINITY)
        return y;
    if (lower == -INFINITY || upper == INFINITY)
        return log(upper == INFINITY ? y - lower : upper - y);
    real excess = 2 * y - (lower + upper); // of y - lower over upper - y
    if (lower < 0 && upper > 0 && fabs(excess) < (upper - lower) / 2)
        return log1p(excess / (upper - y));
    return log(y - lower) - log(upper - y);
}

// Each value exceeds the one before by exp(x); `floor` stands before the first.
SIMRUN_INLINE void simrun_ordered(SIMRUN_COORDINATES const real *x, shared real *y, int n,
                                  int stride, real floor, simrun_wide *log_jacobian) {
    for (int k = 0; k < n; k++)
        y[k * stride] = floor = simrun_bounded(x[k], floor, INFINITY, log_jacobian);
}

SIMRUN_INLINE void simrun_ordered_grad(SIMRUN_COORDINATES const real *x, shared const real *y,
                                       int n, int stride, real floor,
                                       SIMRUN_ADJOINTS const real *dy, real weight,
                                       SIMRUN_COORDINATES real *g) {
    real later = 0;
    for (int k = n - 1; k >= 0; k--) {
        later += dy[k * stride];
        g[k] = k == 0 && floor == -INFINITY ? later : weight + later * SIMRUN_QUICK_EXP(x[k]);
    }
}

SIMRUN_INLINE void simrun_ordered_inverse(SIMRUN_COORDINATES real *x, shared const real *y, int n,
                                          int stride, real floor) {
    for (int k = 0; k < n; floor = y[k * stride], k++)
        x[k] = simrun_bounded_inverse(y[k * stride], floor, INFINITY);
}

// Narrows the gaps of a random start, so that many values span no more than a few would.
SIMRUN_INLINE void simrun_ordered_start(SIMRUN_COORDINATES real *x, int n, real floor) {
    const real few = 4, usual_span = 7;
    if (n <= few)
        return;
    for (int k = 0; k < n; k++)
        x[k] -= k == 0 && floor == -INFINITY ? usual_span / 2 : simrun_log(n / few);
}

// Stick breaking, shifted so that x = 0 gives equal shares. A Dirichlet's x are independent.
SIMRUN_INLINE simrun_split simrun_stick_break(real x, int pieces_after) {
    return simrun_split_at(x - simrun_log(pieces_after));
}

SIMRUN_INLINE void simrun_simplex(SIMRUN_COORDINATES const real *x, shared real *y, int n,
                                  int stride, simrun_wide *log_jacobian) {
    real stick = 1;
    for (int k = 0; k < n - 1; k++) {
        simrun_split at = simrun_stick_break(x[k], n - 1 - k);
        y[k * stride] = stick * at.part;
        stick *= at.rest;
        *log_jacobian = simrun_wide_add(*log_jacobian, at.log_part + (n - 1 - k) * at.log_rest);
    }
    y[(n - 1) * stride] = stick;
}

SIMRUN_INLINE void simrun_simplex_grad(SIMRUN_COORDINATES const real *x, shared const real *y,
                                       int n, int stride, SIMRUN_ADJOINTS const real *dy,
                                       real weight, SIMRUN_COORDINATES real *g) {
    real later = dy[(n - 1) * stride] * y[(n - 1) * stride];
    for (int k = n - 2; k >= 0; k--) {
        simrun_split at = simrun_stick_break(x[k], n - 1 - k);
        real own = dy[k * stride] * y[k * stride];
        g[k] = (own + weight) * at.rest - (later + weight * (n - 1 - k)) * at.part;
        later += own;
    }
}

SIMRUN_INLINE void simrun_simplex_inverse(SIMRUN_COORDINATES real *x, shared const real *y, int n,
                                          int stride) {
    real later = y[(n - 1) * stride];
    for (int k = n - 2; k >= 0; later += y[k * stride], k--)
        x[k] = log(y[k * stride] * (n - 1 - k)) - log(later);
    if (n > 1 && fabs(later - 1) > SIMRUN_UNIT_TOLERANCE)
        x[0] = NAN;
}

// tanh(x) are the partial correlations: each entry takes that share of the row's remaining length.
SIMRUN_INLINE void simrun_cholesky_corr(SIMRUN_COORDINATES const real *x, shared real *y, int n,
                                        int stride, int row_stride, simrun_wide *log_jacobian) {
    for (int i = 0; i < n; x += i, y += row_stride, i++) {
        real remaining = 1;
        for (int j = 0; j < i; j++) {
            real log_sech = (real)0.6931471805599453 - fabs(x[j]) - log1p(exp(-2 * fabs(x[j])));
            y[j * stride] = remaining * tanh(x[j]);
            remaining *= exp(log_sech);
            *log_jacobian = simrun_wide_add(*log_jacobian, (i + 1 - j) * log_sech);
        }
        y[i * stride] = remaining;
    }
}

SIMRUN_INLINE void simrun_cholesky_corr_grad(SIMRUN_COORDINATES const real *x, shared const real *y,
                                             int n, int stride, int row_stride,
                                             SIMRUN_ADJOINTS const real *dy, real weight,
                                             SIMRUN_COORDINATES real *g) {
    for (int i = 0; i < n; x += i, g += i, y += row_stride, dy += row_stride, i++) {
        real later = dy[i * stride] * y[i * stride], squares = y[i * stride] * y[i * stride];
        for (int j = i - 1; j >= 0; j--) {
            real value = y[j * stride];
            g[j] = dy[j * stride] * sqrt(squares) / cosh(x[j]) -
                   tanh(x[j]) * (later + weight * (i + 1 - j));
            later += dy[j * stride] * value;
            squares += value * value;
        }
    }
}

SIMRUN_INLINE void simrun_cholesky_corr_inverse(SIMRUN_COORDINATES real *x, shared const real *y,
                                                int n, int stride, int row_stride) {
    for (int i = 0; i < n; x += i, y += row_stride, i++) {
        real squares = y[i * stride] * y[i * stride];
        for (int j = i - 1; j >= 0; j--) {
            squares += y[j * stride] * y[j * stride];
            x[j] = atanh(y[j * stride] * rsqrt(squares));
        }
        if (i > 0 && (y[i * stride] <= 0 || fabs(squares - 1) > SIMRUN_UNIT_TOLERANCE))
            x[0] = NAN;
    }
}

// The logarithms of the diagonal, and the entries below it, row by row. There are n columns.
SIMRUN_INLINE void simrun_cholesky_cov(SIMRUN_COORDINATES const real *x, shared real *y, int n,
                                       int stride, int row_stride, int rows,
                                       simrun_wide *log_jacobian) {
    for (int i = 0; i < rows; i++)
        for (int j = 0; j <= i && j < n; j++, x++)
            y[i * row_stride + j * stride] =
                j < i ? *x : simrun_bounded(*x, 0, INFINITY, log_jacobian);
}

SIMRUN_INLINE void simrun_cholesky_cov_grad(SIMRUN_COORDINATES const real *x, shared const real *y,
                                            int n, int stride, int row_stride, int rows,
                                            SIMRUN_ADJOINTS const real *dy, real weight,
                                            SIMRUN_COORDINATES real *g) {
    for (int i = 0; i < rows; i++)
        for (int j = 0; j <= i && j < n; j++, g++) {
            int at = i * row_stride + j * stride;
            *g = j < i ? dy[at] : weight + dy[at] * y[at];
        }
}

SIMRUN_INLINE void simrun_cholesky_cov_inverse(SIMRUN_COORDINATES real *x, shared const real *y,
                                               int n, int stride, int row_stride, int rows) {
    for (int i = 0; i < rows; i++)
        for (int j = 0; j <= i && j < n; j++, x++) {
            real value = y[i * row_stride + j * stride];
            *x = j < i ? value : log(value);
        }
}

// Helmert's contrasts: x[k - 1] sets y[k] against all before it. They are orthonormal, so the
// Jacobian is 1, and the gradient and the inverse are both their transpose.
SIMRUN_INLINE real simrun_contrast_scale(int k) {
    return 1 / simrun_sqrt(k * (k + (real)1));
}

SIMRUN_INLINE void simrun_sum_to_zero(SIMRUN_COORDINATES const real *x, shared real *y, int n,
                                      int stride, simrun_wide *log_jacobian) {
    real later = 0;
    for (int k = n - 1; k > 0; k--) {
        real part = x[k - 1] * simrun_contrast_scale(k);
        y[k * stride] = later - k * part;
        later += part;
    }
    y[0] = later;
}

SIMRUN_INLINE void simrun_sum_to_zero_grad(SIMRUN_COORDINATES const real *x, shared const real *y,
                                           int n, int stride, SIMRUN_ADJOINTS const real *dy,
                                           real weight, SIMRUN_COORDINATES real *g) {
    real earlier = dy[0];
    for (int k = 1; k < n; earlier += dy[k * stride], k++)
        g[k - 1] = (earlier - k * dy[k * stride]) * simrun_contrast_scale(k);
}

SIMRUN_INLINE void simrun_sum_to_zero_inverse(SIMRUN_COORDINATES real *x, shared const real *y,
                                              int n, int stride) {
    real earlier = y[0], size = fabs(y[0]);
    for (int k = 1; k < n; earlier += y[k * stride], k++) {
        x[k - 1] = (earlier - k * y[k * stride]) * simrun_contrast_scale(k);
        size += fabs(y[k * stride]);
    }
    if (n > 1 && fabs(earlier) > SIMRUN_UNIT_TOLERANCE * size)
        x[0] = NAN;
}

// y is the direction of x. Any distribution of x's length would do. A normal x comes near 0, where
// the direction turns too fast for a sampler's steps, so the length is that of a normal vector with
// so many more coordinates. Its density is normalised, which leaves y the sphere's own measure.
#define SIMRUN_EXTRA_COORDINATES 8

SIMRUN_INLINE real simrun_squared_length(SIMRUN_COORDINATES const real *x, int n) {
    real squares = 0;
    for (int k = 0; k < n; k++)
        squares += x[k] * x[k];
    return squares;
}

SIMRUN_INLINE void simrun_unit_vector(SIMRUN_COORDINATES const real *x, shared real *y, int n,
                                      int stride, simrun_wide *log_jacobian) {
    real squares = simrun_squared_length(x, n), length = simrun_sqrt(squares), unused;
    for (int k = 0; k < n; k++)
        y[k * stride] = x[k] / length;
    real shape = 0.5f * (n + SIMRUN_EXTRA_COORDINATES);
    real log_constant =
        shape * simrun_log(2 * shape) - SIMRUN_LOG_2 + simrun_log_gamma_rest(shape, &unused);
    *log_jacobian =
        simrun_wide_add(simrun_wide_add(*log_jacobian, -log_constant),
                        SIMRUN_EXTRA_COORDINATES * simrun_log(length) + (shape - squares / 2));
}

SIMRUN_INLINE void simrun_unit_vector_grad(SIMRUN_COORDINATES const real *x, shared const real *y,
                                           int n, int stride, SIMRUN_ADJOINTS const real *dy,
                                           real weight, SIMRUN_COORDINATES real *g) {
    real length = simrun_sqrt(simrun_squared_length(x, n)), outward = 0;
    for (int k = 0; k < n; k++)
        outward += dy[k * stride] * y[k * stride];
    for (int k = 0; k < n; k++)
        g[k] = (dy[k * stride] + (weight * SIMRUN_EXTRA_COORDINATES - outward) * y[k * stride]) /
                   length -
               weight * x[k];
}

SIMRUN_INLINE void simrun_unit_vector_inverse(SIMRUN_COORDINATES real *x, shared const real *y,
                                              int n, int stride) {
    real squares = 0;
    for (int k = 0; k < n; k++) {
        squares += y[k * stride] * y[k * stride];
        x[k] = y[k * stride] * simrun_sqrt(n + SIMRUN_EXTRA_COORDINATES);
    }
    if (fabs(squares - 1) > SIMRUN_UNIT_TOLERANCE)
        x[0] = NAN;
}

#endif
