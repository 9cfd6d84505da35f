// Totals kept in two reals, so that a million terms keep the digits of their differences.
#ifndef SIMRUN_WIDE_H
#define SIMRUN_WIDE_H

#include <simrun/core.h>

// The value is high + low. When high is not finite, low is 0.
typedef struct {
    real high, low;
} simrun_wide;

SIMRUN_INLINE simrun_wide simrun_widen(real value) {
    return (simrun_wide){value, 0};
}

// Knuth's two-sum, then Dekker's renormalisation.
SIMRUN_INLINE simrun_wide simrun_wide_sum(simrun_wide a, simrun_wide b) {
#pragma OPENCL FP_CONTRACT OFF
    real sum = a.high + b.high, from_b = sum - a.high;
    real error = (a.high - (sum - from_b)) + (b.high - from_b) + (a.low + b.low);
    real high = sum + error;
    return high - high == 0 ? (simrun_wide){high, error - (high - sum)} : simrun_widen(sum);
}

SIMRUN_INLINE simrun_wide simrun_wide_add(simrun_wide total, real term) {
    return simrun_wide_sum(total, simrun_widen(term));
}

SIMRUN_INLINE simrun_wide simrun_wide_negative(simrun_wide a) {
    return (simrun_wide){-a.high, -a.low};
}

SIMRUN_INLINE real simrun_wide_difference(simrun_wide a, simrun_wide b) {
    return (a.high - b.high) + (a.low - b.low);
}

SIMRUN_INLINE simrun_wide simrun_wide_times(simrun_wide a, real factor) {
    real high = a.high * factor;
    return (simrun_wide){high, isfinite(high) ? fma(a.high, factor, -high) + a.low * factor : 0};
}

#endif
