// What the host and the trial kind's kernels must agree on. This is both C and OpenCL C.
//
// A batch holds the outcomes of consecutive trials as real values[number][room], where `number`
// counts through the fields of Outcome. It starts at a multiple of the block's length.
#ifndef SIMRUN_TRIAL_PROTOCOL_H
#define SIMRUN_TRIAL_PROTOCOL_H

typedef struct {
    unsigned int mark; // the complement of the first failed trial's place in the batch, or 0
    char message[252];
} simrun_failure;

// The reals that describe one number over one block. The sums are of values divided by
// 2^EXPONENT, so that their squares neither overflow nor vanish.
enum {
    SIMRUN_MOMENT_COUNT, // of trials whose value, and whose antithetic twin's, is finite
    SIMRUN_MOMENT_MINIMUM,
    SIMRUN_MOMENT_MAXIMUM,
    SIMRUN_MOMENT_EXPONENT,
    SIMRUN_MOMENT_SUM_HIGH,
    SIMRUN_MOMENT_SUM_LOW,
    SIMRUN_MOMENT_CENTRE,       // the mean, rounded
    SIMRUN_MOMENT_SQUARES,      // of the trials' distances from the centre
    SIMRUN_MOMENT_PAIR_SQUARES, // of the distances of the antithetic pairs' means
    SIMRUN_MOMENTS,
};

// Values that one work-item counts for a quantile.
enum { SIMRUN_DIGIT_RUN = 32 };

#endif
