// Ordinal regression: the category, from 0 to n, is the number of the n cut points that lie below
// eta plus a standard logistic or normal error.
#ifndef SIMRUN_ORDINAL_H
#define SIMRUN_ORDINAL_H

#include <simrun/arrays.h>
#include <simrun/densities/continuous.h>
#include <simrun/math/differences.h>
#include <simrun/random/reals.h>

SIMRUN_SIGNATURE(real ordered_logistic_lpmf(int y, real eta, const real c[n], int n));
#define ordered_logistic_lpmf(y, eta, c, n) simrun_ordinal(false, y, eta, SIMRUN_ARRAY(c), n).x
#define ordered_logistic_lpmf_adjoint(y, eta, c, n, d_eta, d_c, seed) \
    simrun_ordinal_adjoint(false, y, eta, SIMRUN_ARRAY(c), n, d_eta, SIMRUN_ARRAY(d_c), seed)

SIMRUN_SIGNATURE(int rng_ordered_logistic(Rng *rng, real eta, const real c[n], int n));
#define rng_ordered_logistic(rng, eta, c, n) simrun_rng_ordinal(false, rng, eta, SIMRUN_ARRAY(c), n)

SIMRUN_SIGNATURE(real ordered_probit_lpmf(int y, real eta, const real c[n], int n));
#define ordered_probit_lpmf(y, eta, c, n) simrun_ordinal(true, y, eta, SIMRUN_ARRAY(c), n).x
#define ordered_probit_lpmf_adjoint(y, eta, c, n, d_eta, d_c, seed) \
    simrun_ordinal_adjoint(true, y, eta, SIMRUN_ARRAY(c), n, d_eta, SIMRUN_ARRAY(d_c), seed)

SIMRUN_SIGNATURE(int rng_ordered_probit(Rng *rng, real eta, const real c[n], int n));
#define rng_ordered_probit(rng, eta, c, n) simrun_rng_ordinal(true, rng, eta, SIMRUN_ARRAY(c), n)

// The log probability that the error lies between two ends, and its slopes by eta and by each end.
// The gap comes from the cut points, so a large eta takes none of its digits.
SIMRUN_INLINE real4 simrun_logistic_interval(real low, real high, real gap) {
    real below, above, by_gap, value = log1m_exp_partials(-gap, &by_gap);
    value -= log1p_exp_partials(low, &below) + log1p_exp_partials(-high, &above);
    return (real4)(value, below - above, by_gap - below, above - by_gap);
}

// Mirrored, if need be, into the lower tail.
SIMRUN_INLINE real4 simrun_normal_interval(real low, real high) {
    bool is_mirrored = low + high > 0;
    real near_slope, near = simrun_log_normal_cdf(is_mirrored ? -low : high, &near_slope);
    real far_slope, far = simrun_log_normal_cdf(is_mirrored ? -high : low, &far_slope);
    real by_near, by_far, value = log_diff_exp_partials(near, far, &by_near, &by_far);
    by_near *= near_slope;
    by_far = simrun_times(by_far, far_slope);
    return is_mirrored ? (real4)(value, by_near + by_far, -by_near, -by_far)
                       : (real4)(value, -by_near - by_far, by_far, by_near);
}

// The least step from one cut point to the next; NaN if any point is.
SIMRUN_INLINE real simrun_least_gap(simrun_array c, int n) {
    real least = INFINITY, before = -INFINITY;
    for (int i = 0; i < n; i++) {
        real cut = simrun_get(c, i), gap = cut == before ? 0 : cut - before;
        least = gap < least || gap != gap ? gap : least;
        before = cut;
    }
    return least;
}

// Choosing by comparison, not by an index read from data, lets c stay in registers.
SIMRUN_INLINE real4 simrun_ordinal(bool is_probit, int y, real eta, simrun_array c, int n) {
    if (!(simrun_least_gap(c, n) >= 0) || eta != eta)
        return (real4)(NAN, 0, 0, 0);
    real lower = -INFINITY, upper = INFINITY;
    for (int i = 0; i < n; i++) {
        real cut = simrun_get(c, i);
        lower = i == y - 1 ? cut : lower;
        upper = i == y ? cut : upper;
    }
    if (y < 0 || y > n || lower == upper)
        return (real4)(-INFINITY, 0, 0, 0);
    real low = lower == -INFINITY ? lower : lower - eta,
         high = upper == INFINITY ? upper : upper - eta;
    return is_probit ? simrun_normal_interval(low, high)
                     : simrun_logistic_interval(low, high, upper - lower);
}

SIMRUN_INLINE void simrun_ordinal_adjoint(bool is_probit, int y, real eta, simrun_array c, int n,
                                          real *d_eta, simrun_array d_c, real seed) {
    real4 found = simrun_ordinal(is_probit, y, eta, c, n);
    *d_eta += seed * found.y;
    for (int i = 0; i < n; i++)
        simrun_add(d_c, i, i == y - 1 ? seed * found.z : i == y ? seed * found.w : 0);
}

SIMRUN_INLINE int simrun_rng_ordinal(bool is_probit, Rng *rng, real eta, simrun_array c, int n) {
    real error = is_probit ? rng_normal(rng) : rng_logistic(rng, 0, 1),
         gap = simrun_least_gap(c, n);
    if (!simrun_admit(rng, eta == eta && gap >= 0, eta, gap, 0))
        return simrun_count_stand_in(rng, max(n, 1));
    int category = 0;
    for (int i = 0; i < n; i++)
        category += simrun_get(c, i) - eta < error;
    return category;
}

#endif
