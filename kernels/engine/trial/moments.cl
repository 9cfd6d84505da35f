// The moments of each number over each block, in an order that the block's length fixes.
#include <engine/trial/protocol.h>
#include <engine/wide.h>

// Trials in a unit: a trial by itself, or an antithetic pair.
#define SIMRUN_UNIT (1 + SIMRUN_ANTITHETIC)

// A trial by itself is its own twin.
SIMRUN_INLINE bool simrun_read_unit(global const real *block, uint unit, real2 *twins) {
    *twins = (real2)(block[unit * SIMRUN_UNIT], block[unit * SIMRUN_UNIT + SIMRUN_ANTITHETIC]);
    return isfinite(twins->x) && isfinite(twins->y);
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

// A group fills moments[block][number][SIMRUN_MOMENTS] in three passes: range, sum and squares.
kernel __attribute__((reqd_work_group_size(SIMRUN_MOMENT_GROUP, 1, 1))) void
simrun_find_moments(global const real *values, uint room, uint count, global real *moments) {
    local simrun_wide parts[SIMRUN_MOMENT_GROUP];
    uint item = get_local_id(0), start = get_group_id(0) / SIMRUN_NUMBERS * SIMRUN_BLOCK;
    global const real *block = values + get_group_id(0) % SIMRUN_NUMBERS * room + start;
    uint units = min(count - start, (uint)SIMRUN_BLOCK) / SIMRUN_UNIT;
    real2 twins;

    simrun_wide range = {.high = -INFINITY, .low = INFINITY};
    real finite = 0;
    for (uint unit = item; unit < units; unit += SIMRUN_MOMENT_GROUP) {
        if (simrun_read_unit(block, unit, &twins)) {
            range.high = fmax(range.high, fmax(twins.x, twins.y));
            range.low = fmin(range.low, fmin(twins.x, twins.y));
            finite += SIMRUN_UNIT;
        }
    }
    range = simrun_combine(range, true, parts);
    finite = simrun_combine(simrun_widen(finite), false, parts).high;
    int exponent = ilogb(clamp(fmax(range.high, -range.low), (real)REAL_MIN, (real)REAL_MAX / 4));
    real scale = ldexp((real)1, -exponent);

    simrun_wide sum = {0, 0}, squares = {0, 0}, pair_squares = {0, 0};
    for (uint unit = item; unit < units; unit += SIMRUN_MOMENT_GROUP)
        if (simrun_read_unit(block, unit, &twins))
            sum = simrun_add_unit(sum, twins * scale);
    sum = simrun_combine(sum, false, parts);
    real centre = sum.high / finite;

    for (uint unit = item; unit < units; unit += SIMRUN_MOMENT_GROUP) {
        if (simrun_read_unit(block, unit, &twins)) {
            real2 distances = twins * scale - centre;
            real of_pair = (distances.x + distances.y) / 2;
            squares = simrun_add_unit(squares, distances * distances);
            if (SIMRUN_ANTITHETIC)
                pair_squares = simrun_wide_add(pair_squares, of_pair * of_pair);
        }
    }
    squares = simrun_combine(squares, false, parts);
    pair_squares = SIMRUN_ANTITHETIC ? simrun_combine(pair_squares, false, parts) : squares;

    if (item == 0) {
        global real *own = moments + get_group_id(0) * SIMRUN_MOMENTS;
        own[SIMRUN_MOMENT_COUNT] = finite;
        own[SIMRUN_MOMENT_MINIMUM] = range.low;
        own[SIMRUN_MOMENT_MAXIMUM] = range.high;
        own[SIMRUN_MOMENT_EXPONENT] = exponent;
        own[SIMRUN_MOMENT_SUM_HIGH] = sum.high;
        own[SIMRUN_MOMENT_SUM_LOW] = sum.low;
        own[SIMRUN_MOMENT_CENTRE] = centre;
        own[SIMRUN_MOMENT_SQUARES] = squares.high;
        own[SIMRUN_MOMENT_PAIR_SQUARES] = pair_squares.high;
    }
}
