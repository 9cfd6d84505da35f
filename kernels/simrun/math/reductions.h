// Sums and extremes of an array.
#ifndef SIMRUN_REDUCTIONS_H
#define SIMRUN_REDUCTIONS_H

#include <simrun/arrays.h>
#include <simrun/math/elementary.h>

SIMRUN_INLINE real simrun_compensated_sum(simrun_array x, int n) {
    real total = 0, lost = 0;
    for (int i = 0; i < n; i++)
        total = simrun_add_noting_loss(total, simrun_get(x, i), &lost);
    return simrun_restore_loss(total, lost);
}

SIMRUN_INLINE void simrun_add_to_each(simrun_array d_x, int n, real seed) {
    for (int i = 0; i < n; i++)
        simrun_add(d_x, i, seed);
}

SIMRUN_SIGNATURE(real sum(const real x[n], int n));
#define sum(x, n) simrun_compensated_sum(SIMRUN_ARRAY(x), n)
#define sum_adjoint(x, n, d_x, seed) simrun_add_to_each(SIMRUN_ARRAY(d_x), n, seed)

SIMRUN_SIGNATURE(real mean(const real x[n], int n));
#define mean(x, n) simrun_mean(SIMRUN_ARRAY(x), n)
#define mean_adjoint(x, n, d_x, seed) simrun_mean_adjoint(n, SIMRUN_ARRAY(d_x), seed)

SIMRUN_INLINE real simrun_mean(simrun_array x, int n) {
    return simrun_compensated_sum(x, n) / n;
}

SIMRUN_INLINE void simrun_mean_adjoint(int n, simrun_array d_x, real seed) {
    simrun_add_to_each(d_x, n, seed / n);
}

// With the divisor n - 1. It is 0 for one element, as in Stan.
SIMRUN_SIGNATURE(real sd(const real x[n], int n));
#define sd(x, n) simrun_sd(SIMRUN_ARRAY(x), n)
#define sd_adjoint(x, n, d_x, seed) simrun_sd_adjoint(SIMRUN_ARRAY(x), n, SIMRUN_ARRAY(d_x), seed)

SIMRUN_INLINE real simrun_sd(simrun_array x, int n) {
    real centre = simrun_mean(x, n), total = 0, lost = 0;
    for (int i = 0; i < n; i++) {
        real deviation = simrun_get(x, i) - centre;
        total = simrun_add_noting_loss(total, deviation * deviation, &lost);
    }
    return n > 0 ? sqrt(simrun_over(simrun_restore_loss(total, lost), n - 1)) : NAN;
}

SIMRUN_INLINE void simrun_sd_adjoint(simrun_array x, int n, simrun_array d_x, real seed) {
    real centre = simrun_mean(x, n), spread = simrun_sd(x, n);
    real factor = spread == 0 ? 0 : seed / ((n - 1) * spread);
    for (int i = 0; i < n; i++)
        simrun_add(d_x, i, factor * (simrun_get(x, i) - centre));
}

SIMRUN_SIGNATURE(real min_array(const real x[n], int n));
#define min_array(x, n) simrun_extreme(SIMRUN_ARRAY(x), n, -1)
#define min_array_adjoint(x, n, d_x, seed) \
    simrun_extreme_adjoint(SIMRUN_ARRAY(x), n, -1, SIMRUN_ARRAY(d_x), seed)

SIMRUN_SIGNATURE(real max_array(const real x[n], int n));
#define max_array(x, n) simrun_extreme(SIMRUN_ARRAY(x), n, 1)
#define max_array_adjoint(x, n, d_x, seed) \
    simrun_extreme_adjoint(SIMRUN_ARRAY(x), n, 1, SIMRUN_ARRAY(d_x), seed)

// NaN if any element is.
SIMRUN_INLINE real simrun_extreme(simrun_array x, int n, real sign) {
    real greatest = -INFINITY;
    for (int i = 0; i < n; i++) {
        real value = sign * simrun_get(x, i);
        greatest = value > greatest || value != value ? value : greatest;
    }
    return sign * greatest;
}

// The first of equals takes it all.
SIMRUN_INLINE void simrun_extreme_adjoint(simrun_array x, int n, real sign, simrun_array d_x,
                                          real seed) {
    real extreme = simrun_extreme(x, n, sign);
    for (int i = 0; i < n; i++) {
        bool is_it = simrun_get(x, i) == extreme;
        simrun_add(d_x, i, is_it ? seed : 0);
        seed = is_it ? 0 : seed;
    }
}

SIMRUN_SIGNATURE(void cumulative_sum(real out[n], const real x[n], int n));
#define cumulative_sum(out, x, n) simrun_cumulative_sum(SIMRUN_WRITABLE(out), SIMRUN_ARRAY(x), n)
#define cumulative_sum_adjoint(out, x, n, d_out, d_x) \
    simrun_cumulative_sum_adjoint(n, SIMRUN_WRITABLE(d_out), SIMRUN_ARRAY(d_x))

SIMRUN_INLINE void simrun_cumulative_sum(simrun_array out, simrun_array x, int n) {
    real total = 0, lost = 0;
    for (int i = 0; i < n; i++) {
        total = simrun_add_noting_loss(total, simrun_get(x, i), &lost);
        simrun_set(out, i, simrun_restore_loss(total, lost));
    }
}

SIMRUN_INLINE void simrun_cumulative_sum_adjoint(int n, simrun_array d_out, simrun_array d_x) {
    real later = 0;
    for (int i = n - 1; i >= 0; i--) {
        later += simrun_take(d_out, i);
        simrun_add(d_x, i, later);
    }
}

#endif
