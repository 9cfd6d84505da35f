// Sums over a block's trials, in an order that the block's length fixes.
#ifndef SIMRUN_TRIAL_REDUCE_H
#define SIMRUN_TRIAL_REDUCE_H

#include <engine/trial/protocol.h>
#include <engine/wide.h>

// Trials in a unit: a trial by itself, or an antithetic pair.
#define SIMRUN_UNIT (1 + SIMRUN_ANTITHETIC)

// A trial by itself is its own twin.
SIMRUN_INLINE real2 simrun_twins(global const real *block, uint unit) {
    return (real2)(block[unit * SIMRUN_UNIT], block[unit * SIMRUN_UNIT + SIMRUN_ANTITHETIC]);
}

// A range is a simrun_wide that holds the greatest value and the least.
#define SIMRUN_NO_RANGE ((simrun_wide){.high = -INFINITY, .low = INFINITY})

SIMRUN_INLINE simrun_wide simrun_stretch(simrun_wide range, real2 twins) {
    return (simrun_wide){fmax(range.high, fmax(twins.x, twins.y)),
                         fmin(range.low, fmin(twins.x, twins.y))};
}

// fmin and fmax pass over NaN.
SIMRUN_INLINE real2 simrun_finite_or_nan(real2 twins) {
    return (real2)(isfinite(twins.x) ? twins.x : NAN, isfinite(twins.y) ? twins.y : NAN);
}

// Dividing by 2 to this power brings the range near 1.
SIMRUN_INLINE int simrun_exponent(simrun_wide range) {
    return ilogb(clamp(fmax(range.high, -range.low), (real)REAL_MIN, (real)REAL_MAX / 4));
}

SIMRUN_INLINE simrun_wide simrun_add_unit(simrun_wide total, real2 terms) {
    total = simrun_wide_add(total, terms.x);
    return SIMRUN_ANTITHETIC ? simrun_wide_add(total, terms.y) : total;
}

// Gives every work-item the group's sum or, for `extremes`, its least `low` and greatest `high`.
SIMRUN_INLINE simrun_wide simrun_combine(simrun_wide own, bool extremes, local simrun_wide *parts) {
    uint item = get_local_id(0);
    parts[item] = own;
    for (uint width = SIMRUN_MOMENT_GROUP / 2; width > 0; width /= 2) {
        SIMRUN_BARRIER(CLK_LOCAL_MEM_FENCE);
        if (item < width) {
            simrun_wide a = parts[item], b = parts[item + width];
            parts[item] = extremes ? (simrun_wide){fmax(a.high, b.high), fmin(a.low, b.low)}
                                   : simrun_wide_sum(a, b);
        }
    }
    SIMRUN_BARRIER(CLK_LOCAL_MEM_FENCE);
    simrun_wide all = parts[0];
    SIMRUN_BARRIER(CLK_LOCAL_MEM_FENCE);
    return all;
}

#endif
