// The sums of each number over each scrambling's trials in each block.
#include <engine/trial/terms.h>

// A work-item fills sums[block][number][scrambling][SIMRUN_SUM_PAIR].
kernel void simrun_sum_scramblings(global const real *values, uint room, uint count,
                                   global const real *moments, global real *sums) {
    size_t index = get_global_id(0) / SIMRUN_SCRAMBLINGS;
    simrun_column column = simrun_open_column(values, room, count, moments, index / SIMRUN_NUMBERS,
                                              index % SIMRUN_NUMBERS);
    simrun_wide terms = {0, 0}, weights = {0, 0};
    SIMRUN_GPU_UNROLL_PARTLY
    for (uint unit = get_global_id(0) % SIMRUN_SCRAMBLINGS; unit < column.units;
         unit += SIMRUN_SCRAMBLINGS)
        for (uint twin = 0; twin < SIMRUN_UNIT; twin++) {
            real2 term = simrun_term_at(column, unit * SIMRUN_UNIT + twin);
            terms = simrun_wide_add(terms, term.x);
            weights = simrun_wide_add(weights, term.y);
        }
    simrun_store_pair(sums, get_global_id(0), terms, weights);
}
