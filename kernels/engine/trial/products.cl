// Sums of products of the numbers' distances from their centres, for covariances. The even and the
// odd units of a block are kept apart, so that each half can fit the other's control variates.
#include <engine/trial/terms.h>

SIMRUN_INLINE real simrun_distance_at(simrun_column column, uint unit) {
    real term = simrun_term_at(column, unit * SIMRUN_UNIT).x;
    if (SIMRUN_ANTITHETIC)
        term = (term + simrun_term_at(column, unit * SIMRUN_UNIT + 1).x) / 2;
    return term - column.centre;
}

// A group fills sums[block][number][part][SIMRUN_SUM_PAIR]. `columns` has the numbers of the parts
// from SIMRUN_BY_COLUMN on.
kernel __attribute__((reqd_work_group_size(SIMRUN_MOMENT_GROUP, 1, 1))) void
simrun_sum_products(global const real *values, uint room, uint count, global const real *moments,
                    global const uint *columns, uint parts, global real *sums) {
    local simrun_wide exchange[SIMRUN_MOMENT_GROUP];
    uint item = get_local_id(0), part = get_group_id(0) % parts;
    uint block = get_group_id(0) / parts / SIMRUN_NUMBERS;
    size_t number = get_group_id(0) / parts % SIMRUN_NUMBERS;
    simrun_column own = simrun_open_column(values, room, count, moments, block, number);
    simrun_column other =
        simrun_open_column(values, room, count, moments, block,
                           part < SIMRUN_BY_COLUMN ? number : columns[part - SIMRUN_BY_COLUMN]);

    // The group is of even size, so all of a work-item's units are in one half.
    simrun_wide sum = {0, 0}, none = {0, 0};
    for (uint unit = item; unit < own.units; unit += SIMRUN_MOMENT_GROUP)
        sum =
            simrun_wide_add(sum, simrun_distance_at(own, unit) *
                                     (part == SIMRUN_BY_ONE ? 1 : simrun_distance_at(other, unit)));
    simrun_wide even = simrun_combine(item % 2 ? none : sum, false, exchange);
    simrun_wide odd = simrun_combine(item % 2 ? sum : none, false, exchange);
    if (item == 0)
        simrun_store_pair(sums, get_group_id(0), even, odd);
}
