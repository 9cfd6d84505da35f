// Counts trials by their keys, into the counters of stats/counter.h. Those are whole numbers, so
// the order of the atomic additions does not matter.
#ifndef SIMRUN_TRIAL_COUNTING_H
#define SIMRUN_TRIAL_COUNTING_H

#include <engine/trial/protocol.h>
#include <engine/trial/ratio.h>

// The device adds to a counter in halves of its words.
#define SIMRUN_COUNTER_PARTS (2 * SIMRUN_COUNTER_WORDS)

SIMRUN_INLINE long simrun_real_key(real x) {
#if SIMRUN_DOUBLE
    return as_long(x) < 0 ? -(as_long(x) & LONG_MAX) : as_long(x);
#else
    return as_int(x) < 0 ? -(as_int(x) & INT_MAX) : as_int(x);
#endif
}

typedef struct {
    bool is_finite; // a trial whose ratio is 0 counts as finite, whatever its value
    real ratio;
    long key;
} simrun_counted;

SIMRUN_INLINE simrun_counted simrun_read_counted(global const real *values, uint room,
                                                 size_t number, uint place, bool is_whole) {
    real x = values[number * room + place], ratio = simrun_ratio(values, room, number, place);
    long key = is_whole ? (long)x : simrun_real_key(x);
    if (SIMRUN_REMAINDERS && is_whole)
        key += (long)values[(SIMRUN_NUMBERS + number) * room + place];
    return (simrun_counted){isfinite(x) || ratio == 0,
                            fmin(ratio, (real)(1UL << SIMRUN_COUNTED_RATIO_BITS)), key};
}

// Exactly one addition sees each carry.
SIMRUN_INLINE void simrun_count_up(global uint *part, uint amount) {
    while (amount)
        amount = atomic_add(part++, amount) + amount < amount;
}

// Cuts the ratio down to whole units, as counter_set does.
SIMRUN_INLINE void simrun_count_ratio(global uint *counter, real ratio) {
    int exponent;
    ulong digits = (ulong)(frexp(ratio, &exponent) * 0x1p53f);
    int place = exponent - 53 + SIMRUN_COUNTER_FRACTION_BITS;
    if (place < 0)
        digits = place > -64 ? digits >> -place : 0;
    uint part = place < 0 ? 0 : place / 32, bit = place < 0 ? 0 : place % 32;
    simrun_count_up(counter + part, (uint)(digits << bit));
    digits >>= 32 - bit;
    simrun_count_up(counter + part + 1, (uint)digits);
    simrun_count_up(counter + part + 2, (uint)(digits >> 32));
}

// Unweighted trials that follow each other into one counter share an addition, since many outcomes
// have an atom.
typedef struct {
    global uint *counters;
    uint index, length;
} simrun_streak;

SIMRUN_INLINE void simrun_end_streak(simrun_streak *streak) {
    simrun_count_up(streak->counters + streak->index * SIMRUN_COUNTER_PARTS, streak->length);
    streak->length = 0;
}

SIMRUN_INLINE void simrun_count(simrun_streak *streak, uint index, real ratio) {
#if SIMRUN_RATIO >= 0
    simrun_count_ratio(streak->counters + index * SIMRUN_COUNTER_PARTS, ratio);
#else
    if (index != streak->index)
        simrun_end_streak(streak);
    streak->index = index;
    streak->length++;
#endif
}

#endif
