// Counts values into the buckets that their sketches have, and lists the rest for the host.
#include <engine/trial/counting.h>

// The last of the rising buckets that starts at or below the key, or else the first.
SIMRUN_INLINE uint simrun_nearest_bucket(global const simrun_keys *buckets, uint count, long key) {
    uint first = 0;
    while (count > 1) {
        uint step = count / 2;
        first += buckets[first + step].low <= key ? step : 0;
        count -= step;
    }
    return first;
}

// Takes places `begin` to `end` - 1. Each number has `capacity` buckets and counters, and room for
// `most_misses`. Misses beyond that room are only counted.
kernel void simrun_count_buckets(global const real *values, uint room, uint count, uint begin,
                                 uint end, global simrun_sketching *sketchings,
                                 global const simrun_keys *all_buckets, global uint *counters,
                                 uint capacity, global simrun_miss *misses, uint most_misses) {
    uint items_each = (end - begin + SIMRUN_COUNTING_RUN - 1) / SIMRUN_COUNTING_RUN;
    size_t number = get_global_id(0) / items_each;
    if (number >= SIMRUN_NUMBERS)
        return;
    global simrun_sketching *own = sketchings + number;
    global const simrun_keys *buckets = all_buckets + number * capacity;
    simrun_streak streak = {counters + number * capacity * SIMRUN_COUNTER_PARTS, 0, 0};
    uint length = own->buckets, is_whole = own->is_whole, non_finite = 0;
    for (uint place = begin + get_global_id(0) % items_each; place < end; place += items_each) {
        simrun_counted trial = simrun_read_counted(values, room, number, place, is_whole);
        non_finite += !trial.is_finite;
        if (!trial.is_finite || trial.ratio == 0)
            continue;
        uint bucket = simrun_nearest_bucket(buckets, length, trial.key);
        if (length && trial.key >= buckets[bucket].low && trial.key <= buckets[bucket].high) {
            simrun_count(&streak, bucket, trial.ratio);
            continue;
        }
        uint slot = atomic_inc(&own->misses);
        if (slot < most_misses)
            misses[number * most_misses + slot] =
                (simrun_miss){trial.key, simrun_real_key(trial.ratio)};
    }
    simrun_end_streak(&streak);
    if (non_finite)
        atomic_add(&own->non_finite, non_finite);
}
