// Reads one number's terms in one block, on the scale that simrun_find_moments has found for them.
#ifndef SIMRUN_TRIAL_TERMS_H
#define SIMRUN_TRIAL_TERMS_H

#include <engine/trial/ratio.h>
#include <engine/trial/reduce.h>

typedef struct {
    global const real *values; // from the block's first trial on
    uint room, units;
    size_t number;
    real2 scales; // of the ratios and the values, since a real may not hold their product
    real centre;
} simrun_column;

SIMRUN_INLINE simrun_column simrun_open_column(global const real *values, uint room, uint count,
                                               global const real *moments, uint block,
                                               size_t number) {
    uint start = block * SIMRUN_BLOCK;
    moments += ((size_t)block * SIMRUN_NUMBERS + number) *
               (SIMRUN_RATIO < 0 ? SIMRUN_PLAIN_MOMENTS : SIMRUN_MOMENTS);
    int exponent = (int)moments[SIMRUN_MOMENT_EXPONENT];
    return (simrun_column){
        values + start,
        room,
        min(count - start, (uint)SIMRUN_BLOCK) / SIMRUN_UNIT,
        number,
        (real2)(ldexp((real)1, -exponent / 2), ldexp((real)1, exponent / 2 - exponent)),
        moments[SIMRUN_MOMENT_CENTRE]};
}

// A trial's term and its weight in the mean. Both are 0 if it has no value.
SIMRUN_INLINE real2 simrun_term_at(simrun_column column, uint place) {
    real x = column.values[column.number * column.room + place];
    real ratio = simrun_ratio(column.values, column.room, column.number, place);
    bool counts = isfinite(x) && ratio > 0;
    return (real2)(counts ? (ratio * column.scales.x) * (x * column.scales.y) : 0,
                   !simrun_may_be_missing(column.number) ? 1
                   : counts                              ? ratio
                                                         : 0);
}

SIMRUN_INLINE void simrun_store_pair(global real *sums, size_t index, simrun_wide first,
                                     simrun_wide second) {
    vstore4((real4)(first.high, first.low, second.high, second.low), index, sums);
}

#endif
