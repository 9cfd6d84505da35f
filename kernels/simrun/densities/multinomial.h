// The counts y[n] of categories with chances theta[n].
#ifndef SIMRUN_MULTINOMIAL_H
#define SIMRUN_MULTINOMIAL_H

#include <simrun/random/arrays.h>
#include <simrun/random/counts.h>

// An array of int, wrapped as one of reals is.
#ifdef SIMRUN_HOST
#define simrun_get_count(array, i) ((int *)(array))[i]
#define simrun_set_count(array, i, count) (simrun_get_count(array, i) = (count))
#else
SIMRUN_INLINE int simrun_get_count(simrun_array array, int i) {
    return array.space == SIMRUN_IN_PRIVATE  ? ((int *)array.in_private)[i]
           : array.space == SIMRUN_IN_LOCAL  ? ((local int *)array.in_local)[i]
           : array.space == SIMRUN_IN_GLOBAL ? ((global int *)array.in_global)[i]
                                             : ((constant int *)array.in_constant)[i];
}

SIMRUN_INLINE void simrun_set_count(simrun_array array, int i, int count) {
    if (array.space == SIMRUN_IN_PRIVATE)
        ((int *)array.in_private)[i] = count;
    else if (array.space == SIMRUN_IN_LOCAL)
        ((local int *)array.in_local)[i] = count;
    else if (array.space == SIMRUN_IN_GLOBAL)
        ((global int *)array.in_global)[i] = count;
}
#endif

SIMRUN_SIGNATURE(real multinomial_lpmf(const int y[n], const real theta[n], int n));
#define multinomial_lpmf(y, theta, n) simrun_multinomial(simrun_wrap(y), SIMRUN_ARRAY(theta), n)
#define multinomial_lpmf_adjoint(y, theta, n, d_theta, seed) \
    simrun_multinomial_adjoint(simrun_wrap(y), SIMRUN_ARRAY(theta), n, SIMRUN_ARRAY(d_theta), seed)

// -1 if any count is negative, or their sum is no int.
SIMRUN_INLINE int simrun_total_count(simrun_array y, int n) {
    long total = 0;
    bool is_negative = false;
    for (int i = 0; i < n; i++) {
        total += simrun_get_count(y, i);
        is_negative |= simrun_get_count(y, i) < 0;
    }
    return is_negative || total > INT_MAX ? -1 : (int)total;
}

// Poisson counts, given their total. On the simplex this is the usual formula, and it does not
// magnify the rounding of theta's sum.
SIMRUN_INLINE real simrun_multinomial(simrun_array y, simrun_array theta, int n) {
    int total = simrun_total_count(y, n);
    if (!simrun_is_simplex(theta, n))
        return NAN;
    if (total < 0)
        return -INFINITY;
    real value = simrun_log_factorial_rest(total);
    for (int i = 0; i < n; i++)
        value += poisson_lpmf(simrun_get_count(y, i), total * simrun_get(theta, i));
    return value;
}

SIMRUN_INLINE void simrun_multinomial_adjoint(simrun_array y, simrun_array theta, int n,
                                              simrun_array d_theta, real seed) {
    int total = simrun_total_count(y, n);
    for (int i = 0; i < n; i++)
        simrun_add(d_theta, i,
                   seed * (simrun_over(simrun_get_count(y, i), simrun_get(theta, i)) - total));
}

SIMRUN_SIGNATURE(void rng_multinomial(Rng *rng, int out[n], const real theta[n], int trials,
                                      int n));
#define rng_multinomial(rng, out, theta, trials, n) \
    simrun_rng_multinomial(rng, simrun_wrap(out), SIMRUN_ARRAY(theta), trials, n)

// Each category takes a binomial share of the trials that are left.
SIMRUN_INLINE void simrun_rng_multinomial(Rng *rng, simrun_array out, simrun_array theta,
                                          int trials, int n) {
    bool is_valid = trials >= 0 && simrun_is_simplex(theta, n);
    long rest = 0;
    real least = INFINITY;
    for (int i = 0; i < n; i++) {
        least = simrun_get(theta, i) < least ? simrun_get(theta, i) : least;
        rest += is_valid ? simrun_whole_weight(simrun_get(theta, i), n) : 0;
    }
    for (int i = 0, left = trials; is_valid && i < n; i++) {
        long own = simrun_whole_weight(simrun_get(theta, i), n), others = rest - own;
        real rarer = simrun_over(own < others ? own : others, rest);
        int count = simrun_rng_binomial(rng, left, rarer, own > others, 0);
        simrun_set_count(out, i, count);
        left -= count;
        rest = others;
    }
    if (!simrun_admit(rng, is_valid, trials, simrun_sum(theta, n), least))
        for (int i = 0; i < n; i++)
            simrun_set_count(out, i, simrun_count_stand_in(rng, max(trials, 1)));
}

#endif
