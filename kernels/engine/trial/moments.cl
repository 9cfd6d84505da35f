// The moments of each number over each block.
#include <engine/trial/reduce.h>

SIMRUN_INLINE bool simrun_read_unit(global const real *block, uint unit, real2 *twins) {
    *twins = simrun_twins(block, unit);
    return isfinite(twins->x) && isfinite(twins->y);
}

// A group fills moments[block][number][SIMRUN_PLAIN_MOMENTS] in three passes: range, sum and
// squares.
kernel __attribute__((reqd_work_group_size(SIMRUN_MOMENT_GROUP, 1, 1))) void
simrun_find_moments(global const real *values, uint room, uint count, global real *moments) {
    local simrun_wide parts[SIMRUN_MOMENT_GROUP];
    uint item = get_local_id(0), start = get_group_id(0) / SIMRUN_NUMBERS * SIMRUN_BLOCK;
    global const real *block = values + get_group_id(0) % SIMRUN_NUMBERS * room + start;
    uint units = min(count - start, (uint)SIMRUN_BLOCK) / SIMRUN_UNIT;
    real2 twins;

    simrun_wide range = SIMRUN_NO_RANGE, seen = SIMRUN_NO_RANGE;
    real finite = 0;
    for (uint unit = item; unit < units; unit += SIMRUN_MOMENT_GROUP) {
        if (simrun_read_unit(block, unit, &twins)) {
            range = simrun_stretch(range, twins);
            finite += SIMRUN_UNIT;
        } else if (SIMRUN_ANTITHETIC) {
            seen = simrun_stretch(seen, simrun_finite_or_nan(twins));
        }
    }
    range = simrun_combine(range, true, parts);
    if (SIMRUN_ANTITHETIC)
        seen = simrun_combine(seen, true, parts);
    finite = simrun_combine(simrun_widen(finite), false, parts).high;
    int exponent = simrun_exponent(range);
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
        global real *own = moments + get_group_id(0) * SIMRUN_PLAIN_MOMENTS;
        own[SIMRUN_MOMENT_COUNT] = finite;
        own[SIMRUN_MOMENT_MINIMUM] = range.low;
        own[SIMRUN_MOMENT_MAXIMUM] = range.high;
        own[SIMRUN_MOMENT_LOWEST] = fmin(range.low, seen.low);
        own[SIMRUN_MOMENT_HIGHEST] = fmax(range.high, seen.high);
        own[SIMRUN_MOMENT_EXPONENT] = exponent;
        own[SIMRUN_MOMENT_SUM_HIGH] = sum.high;
        own[SIMRUN_MOMENT_SUM_LOW] = sum.low;
        own[SIMRUN_MOMENT_CENTRE] = centre;
        own[SIMRUN_MOMENT_SQUARES] = squares.high;
        own[SIMRUN_MOMENT_PAIR_SQUARES] = pair_squares.high;
    }
}
