// Dual numbers: a real3 holds a value, and its slopes in two directions. Sums and multiples are
// those of vectors.
#ifndef SIMRUN_DUAL_H
#define SIMRUN_DUAL_H

#include <simrun/math/elementary.h>

// f(a), given its value and its slope.
SIMRUN_INLINE real3 simrun_dual_of(real3 a, real value, real slope) {
    return (real3)(value, slope * a.y, slope * a.z);
}

SIMRUN_INLINE real3 simrun_dual_constant(real value) {
    return (real3)(value, 0, 0);
}

SIMRUN_INLINE real3 simrun_dual_plus(real3 a, real number) {
    return (real3)(a.x + number, a.y, a.z);
}

SIMRUN_INLINE real3 simrun_dual_times(real3 a, real3 b) {
    return (real3)(a.x * b.x, a.y * b.x + a.x * b.y, a.z * b.x + a.x * b.z);
}

SIMRUN_INLINE real3 simrun_dual_over(real3 a, real3 b) {
    real inverse = 1 / b.x, ratio = a.x * inverse;
    return (real3)(ratio, (a.y - ratio * b.y) * inverse, (a.z - ratio * b.z) * inverse);
}

SIMRUN_INLINE real3 simrun_dual_log(real3 a) {
    return simrun_dual_of(a, simrun_log(a.x), 1 / a.x);
}

SIMRUN_INLINE real3 simrun_dual_log1p(real3 a) {
    return simrun_dual_of(a, simrun_log1p(a.x), 1 / (1 + a.x));
}

// Whether a sum of that size can do without the term and its slopes. True for NaN.
SIMRUN_INLINE bool simrun_dual_is_negligible(real3 term, real size) {
    real all = simrun_abs(term.x) + simrun_abs(term.y) + simrun_abs(term.z);
    return !(all > REAL_EPSILON / 4 * simrun_abs(size));
}

#endif
