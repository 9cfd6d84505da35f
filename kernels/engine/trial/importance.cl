// The moments of each number over each block, under importance sampling.
#include <engine/trial/ratio.h>
#include <engine/trial/reduce.h>

// One number's share of a block.
typedef struct {
    global const real *values; // from the block's first trial on
    uint room, units;
    size_t number;
    bool is_conditional; // see src/stats/tally.h
} simrun_block;

// A trial whose ratio is 0 could not have happened, so it has the term 0 whatever its value. One
// whose value is missing is given that ratio.
typedef struct {
    real2 values, ratios;
    real2 possible; // the values whose ratios are above 0, and otherwise NaN
    int count;      // of the trials that are not left out
} simrun_unit;

SIMRUN_INLINE simrun_unit simrun_read_unit(simrun_block block, uint index) {
    uint place = index * SIMRUN_UNIT;
    real2 x = simrun_twins(block.values + block.number * block.room, index);
    real2 w =
        (real2)(simrun_ratio(block.values, block.room, block.number, place),
                simrun_ratio(block.values, block.room, block.number, place + SIMRUN_ANTITHETIC));
    int count = block.is_conditional
                    ? (w.x > 0 && isfinite(x.x)) + SIMRUN_ANTITHETIC * (w.y > 0 && isfinite(x.y))
                    : (w.x == 0 || isfinite(x.x)) + SIMRUN_ANTITHETIC * (w.y == 0 || isfinite(x.y));
    w = (real2)(isfinite(x.x) ? w.x : 0, isfinite(x.y) ? w.y : 0);
    return (simrun_unit){(real2)(w.x > 0 ? x.x : 0, w.y > 0 ? x.y : 0), w,
                         (real2)(w.x > 0 ? x.x : NAN, w.y > 0 ? x.y : NAN), count};
}

SIMRUN_INLINE real2 simrun_terms(simrun_unit unit, real value_scale) {
    return unit.ratios * (unit.values * value_scale);
}

// A group fills moments[block][number][SIMRUN_MOMENTS] in four passes: the values' range, the
// terms' range, their sum, and the squares. A rare event's terms may be far below its values.
kernel __attribute__((reqd_work_group_size(SIMRUN_MOMENT_GROUP, 1, 1))) void
simrun_find_moments(global const real *values, uint room, uint count, global real *moments) {
    local simrun_wide parts[SIMRUN_MOMENT_GROUP];
    uint item = get_local_id(0), start = get_group_id(0) / SIMRUN_NUMBERS * SIMRUN_BLOCK;
    simrun_block block = {values + start, room,
                          min(count - start, (uint)SIMRUN_BLOCK) / SIMRUN_UNIT,
                          get_group_id(0) % SIMRUN_NUMBERS};
    block.is_conditional = block.number != SIMRUN_RATIO && simrun_may_be_missing(block.number);

    simrun_wide range = SIMRUN_NO_RANGE, ratio_sum = {0, 0};
    real finite = 0;
    for (uint index = item; index < block.units; index += SIMRUN_MOMENT_GROUP) {
        simrun_unit unit = simrun_read_unit(block, index);
        range = simrun_stretch(range, unit.possible);
        ratio_sum = simrun_add_unit(ratio_sum, unit.ratios);
        finite += unit.count;
    }
    range = simrun_combine(range, true, parts);
    ratio_sum = simrun_combine(ratio_sum, false, parts);
    finite = simrun_combine(simrun_widen(finite), false, parts).high;
    int value_exponent = simrun_exponent(range);
    real value_scale = ldexp((real)1, -value_exponent);

    simrun_wide terms = SIMRUN_NO_RANGE, sum = {0, 0}, squares = {0, 0}, pair_squares = {0, 0};
    for (uint index = item; index < block.units; index += SIMRUN_MOMENT_GROUP)
        terms = simrun_stretch(terms, simrun_terms(simrun_read_unit(block, index), value_scale));
    terms = simrun_combine(terms, true, parts);
    int exponent = simrun_exponent(terms);
    real scale = ldexp((real)1, -exponent);

    for (uint index = item; index < block.units; index += SIMRUN_MOMENT_GROUP)
        sum =
            simrun_add_unit(sum, simrun_terms(simrun_read_unit(block, index), value_scale) * scale);
    sum = simrun_combine(sum, false, parts);
    real centre = sum.high / finite;
    real value_centre = ratio_sum.high > 0 ? ldexp(sum.high, exponent) / ratio_sum.high : 0;

    terms = SIMRUN_NO_RANGE;
    for (uint index = item; index < block.units; index += SIMRUN_MOMENT_GROUP) {
        simrun_unit unit = simrun_read_unit(block, index);
        real2 of_values = unit.values * value_scale - value_centre;
        real2 own =
            (block.is_conditional ? unit.ratios * of_values : simrun_terms(unit, value_scale)) *
            scale;
        real2 of_terms = own - (block.is_conditional ? 0 : centre);
        real of_pair = (of_terms.x + of_terms.y) / 2;
        terms = simrun_stretch(terms, own);
        squares = simrun_add_unit(squares, unit.ratios * of_values * of_values);
        pair_squares = simrun_wide_add(pair_squares, of_pair * of_pair);
    }
    terms = simrun_combine(terms, true, parts);
    squares = simrun_combine(squares, false, parts);
    pair_squares = simrun_combine(pair_squares, false, parts);

    if (item == 0) {
        global real *own = moments + get_group_id(0) * SIMRUN_MOMENTS;
        own[SIMRUN_MOMENT_COUNT] = finite;
        own[SIMRUN_MOMENT_MINIMUM] = range.low;
        own[SIMRUN_MOMENT_MAXIMUM] = range.high;
        own[SIMRUN_MOMENT_EXPONENT] = value_exponent + exponent;
        own[SIMRUN_MOMENT_SUM_HIGH] = sum.high;
        own[SIMRUN_MOMENT_SUM_LOW] = sum.low;
        own[SIMRUN_MOMENT_CENTRE] = centre;
        own[SIMRUN_MOMENT_SQUARES] = squares.high;
        own[SIMRUN_MOMENT_PAIR_SQUARES] = pair_squares.high;
        own[SIMRUN_MOMENT_VALUE_EXPONENT] = value_exponent;
        own[SIMRUN_MOMENT_VALUE_CENTRE] = value_centre;
        own[SIMRUN_MOMENT_MINIMUM_TERM] = terms.low;
        own[SIMRUN_MOMENT_MAXIMUM_TERM] = terms.high;
        own[SIMRUN_MOMENT_RATIO_SUM_HIGH] = ratio_sum.high;
        own[SIMRUN_MOMENT_RATIO_SUM_LOW] = ratio_sum.low;
    }
}
