// Counts for radix selection, which finds a quantile's bits from the highest down.
#include <engine/trial/protocol.h>
#include <simrun/core.h>

// A whole number that sorts as the real does.
SIMRUN_INLINE ulong simrun_sort_key(real x) {
#if SIMRUN_DOUBLE
    return as_long(x) < 0 ? ~as_ulong(x) : as_ulong(x) | 1UL << 63;
#else
    return as_int(x) < 0 ? ~as_uint(x) : as_uint(x) | 1U << 31;
#endif
}

// A counter has a low word and a high one. Exactly one addition sees each carry.
SIMRUN_INLINE void simrun_count_up(global uint *counter, uint amount) {
    if (amount && atomic_add(counter, amount) + amount < amount)
        atomic_inc(counter + 1);
}

// Each number has `searches_each` searches. Among the values whose keys start with a search's
// prefix, counts[search][digit] counts the `bits` bits from bit `shift` up.
kernel void simrun_count_digits(global const real *values, uint room, uint count,
                                global const ulong *prefixes, uint searches_each, uint shift,
                                uint bits, global uint *counts) {
    uint items_each = (count + SIMRUN_DIGIT_RUN - 1) / SIMRUN_DIGIT_RUN;
    size_t search = get_global_id(0) / items_each, number = search / searches_each;
    if (number >= SIMRUN_NUMBERS)
        return;
    global uint *counters = counts + (2 * search << bits);
    // Equal digits in a row share one addition, since many outcomes have an atom.
    uint digit = 0, run = 0;
    for (uint place = get_global_id(0) % items_each; place < count; place += items_each) {
        real x = values[number * room + place];
        ulong key = simrun_sort_key(x) >> shift;
        if (!isfinite(x) || key >> bits != prefixes[search])
            continue;
        uint next = key & ((1U << bits) - 1);
        if (next != digit) {
            simrun_count_up(counters + 2 * digit, run);
            digit = next;
            run = 0;
        }
        run++;
    }
    simrun_count_up(counters + 2 * digit, run);
}
