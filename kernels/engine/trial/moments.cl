// The moments of each number over each block.
#include <engine/trial/reduce.h>

// A missing value adds nothing, but its twin still counts: leaving that out too would bias the
// mean.
SIMRUN_INLINE real2 simrun_or_zero(real2 twins) {
    return (real2)(twins.x == twins.x ? twins.x : 0, twins.y == twins.y ? twins.y : 0);
}

SIMRUN_INLINE real2 simrun_read_unit(global const real *block, uint unit) {
    return simrun_finite_or_nan(simrun_twins(block, unit));
}

// A group fills moments[block][number][SIMRUN_PLAIN_MOMENTS] in three passes: range, sum and
// squares.
kernel __attribute__((reqd_work_group_size(SIMRUN_MOMENT_GROUP, 1, 1))) void
simrun_find_moments(global const real *values, uint room, uint count, global real *moments) {
    local simrun_wide parts[SIMRUN_MOMENT_GROUP];
    uint item = get_local_id(0), start = get_group_id(0) / SIMRUN_NUMBERS * SIMRUN_BLOCK;
    global const real *block = values + get_group_id(0) % SIMRUN_NUMBERS * room + start;
    uint units = min(count - start, (uint)SIMRUN_BLOCK) / SIMRUN_UNIT;

    simrun_wide range = SIMRUN_NO_RANGE;
    real finite = 0;
    for (uint unit = item; unit < units; unit += SIMRUN_MOMENT_GROUP) {
        real2 twins = simrun_read_unit(block, unit);
        range = simrun_stretch(range, twins);
        finite += (twins.x == twins.x) + SIMRUN_ANTITHETIC * (twins.y == twins.y);
    }
    range = simrun_combine(range, true, parts);
    finite = simrun_combine(simrun_widen(finite), false, parts).high;
    int exponent = simrun_exponent(range);
    real scale = ldexp((real)1, -exponent);

    simrun_wide sum = {0, 0}, squares = {0, 0}, pair_squares = {0, 0};
    for (uint unit = item; unit < units; unit += SIMRUN_MOMENT_GROUP)
        sum = simrun_add_unit(sum, simrun_or_zero(simrun_read_unit(block, unit) * scale));
    sum = simrun_combine(sum, false, parts);
    real centre = sum.high / finite;

    for (uint unit = item; unit < units; unit += SIMRUN_MOMENT_GROUP) {
        real2 distances = simrun_or_zero(simrun_read_unit(block, unit) * scale - centre);
        real of_pair = (distances.x + distances.y) / 2;
        squares = simrun_add_unit(squares, distances * distances);
        if (SIMRUN_ANTITHETIC)
            pair_squares = simrun_wide_add(pair_squares, of_pair * of_pair);
    }
    squares = simrun_combine(squares, false, parts);
    pair_squares = SIMRUN_ANTITHETIC ? simrun_combine(pair_squares, false, parts) : squares;

    if (item == 0) {
        global real *own = moments + get_group_id(0) * SIMRUN_PLAIN_MOMENTS;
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
