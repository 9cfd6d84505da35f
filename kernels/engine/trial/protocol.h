// What the host and the trial kind's kernels must agree on. This is both C and OpenCL C.
//
// A batch holds the outcomes of consecutive trials as real values[number][room], where `number`
// counts through the fields of Outcome. It starts at a multiple of the block's length. With
// SIMRUN_REMAINDERS, as many rows follow, for what whole numbers lost by becoming reals.
#ifndef SIMRUN_TRIAL_PROTOCOL_H
#define SIMRUN_TRIAL_PROTOCOL_H

#include <engine/fault.h>

typedef struct {
    unsigned int mark; // the complement of the first failed trial's place in the batch, or 0
    simrun_fault fault;
    char message[252];
} simrun_failure;

// A true likelihood ratio passes this in fewer than one of as many trials. Sums of such ratios
// stay far from overflow.
#define SIMRUN_GREATEST_RATIO 1e30f

// The reals that describe one number over one block. A trial's term is its value, times its ratio
// under importance sampling. Terms are divided by 2^EXPONENT, so that their squares neither
// overflow nor vanish.
enum {
    SIMRUN_MOMENT_COUNT, // of trials that have a value
    SIMRUN_MOMENT_MINIMUM,
    SIMRUN_MOMENT_MAXIMUM,
    SIMRUN_MOMENT_EXPONENT,
    SIMRUN_MOMENT_SUM_HIGH,
    SIMRUN_MOMENT_SUM_LOW,
    SIMRUN_MOMENT_CENTRE,       // the terms' mean, rounded
    SIMRUN_MOMENT_SQUARES,      // of the values' distances from their centre, times their ratios
    SIMRUN_MOMENT_PAIR_SQUARES, // of the distances of the terms, or of their pairs' means
    SIMRUN_PLAIN_MOMENTS,

    // Only under importance sampling, where the values have a scale and a centre of their own.
    SIMRUN_MOMENT_VALUE_EXPONENT = SIMRUN_PLAIN_MOMENTS,
    SIMRUN_MOMENT_VALUE_CENTRE,
    SIMRUN_MOMENT_MINIMUM_TERM,
    SIMRUN_MOMENT_MAXIMUM_TERM,
    SIMRUN_MOMENT_RATIO_SUM_HIGH,
    SIMRUN_MOMENT_RATIO_SUM_LOW,
    SIMRUN_MOMENTS,
};

// Trials, or antithetic pairs, take their Sobol points from these independent scramblings in turn.
#define SIMRUN_SCRAMBLINGS 32

// Two sums, each in two reals. For a scrambling they are those of its terms and of their weights,
// and for a product those over the even and the odd units of a block.
enum { SIMRUN_SUM_PAIR = 4 };

// What a number's distances from its centre are multiplied by: 1, themselves, or those of a column.
enum { SIMRUN_BY_ONE, SIMRUN_BY_ITSELF, SIMRUN_BY_COLUMN };

// Derivatives take variants of Data. The first is a copy. Its derivative by each input follows, and
// then, for each input that is differenced, this many copies with that input moved. The other
// inputs share one more such set, for the pilot.
enum { SIMRUN_MOVES = 4 };

// Values that one work-item counts for a sketch or a quantile.
enum { SIMRUN_COUNTING_RUN = 32 };

// A key is a whole number that sorts as the values do: a whole value itself, or a real's sign with
// the bits of its magnitude. These are the keys from `low` to `high`.
typedef struct {
    long low, high;
} simrun_keys;

// One number's part in a launch that counts for the sketches.
typedef struct {
    unsigned int is_whole, buckets;  // from the host
    unsigned int misses, non_finite; // from the device
} simrun_sketching;

// A value for which the sketch has no bucket yet.
typedef struct {
    long key;
    long ratio_key;
} simrun_miss;

// Where one quantile of one number is known to lie. Its next digit is (key - low) >> shift.
typedef struct {
    simrun_keys keys;
    unsigned int is_whole, shift;
} simrun_search;

#endif
