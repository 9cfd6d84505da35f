// Counts for radix selection, which finds a quantile's key from the highest digit down.
#include <engine/trial/counting.h>

// Each number has `searches_each` searches, and each search has 2^bits counters.
kernel void simrun_count_digits(global const real *values, uint room, uint count,
                                global const simrun_search *searches, uint searches_each, uint bits,
                                global uint *counters) {
    uint items_each = (count + SIMRUN_COUNTING_RUN - 1) / SIMRUN_COUNTING_RUN;
    size_t index = get_global_id(0) / items_each, number = index / searches_each;
    if (number >= SIMRUN_NUMBERS)
        return;
    simrun_search search = searches[index];
    if (search.keys.low >= search.keys.high)
        return;
    simrun_streak streak = {counters + (index << bits) * SIMRUN_COUNTER_PARTS, 0, 0};
    for (uint place = get_global_id(0) % items_each; place < count; place += items_each) {
        simrun_counted trial = simrun_read_counted(values, room, number, place, search.is_whole);
        if (trial.is_finite && trial.key >= search.keys.low && trial.key <= search.keys.high)
            simrun_count(&streak, (trial.key - search.keys.low) >> search.shift, trial.ratio);
    }
    simrun_end_streak(&streak);
}
