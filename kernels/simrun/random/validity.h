// What a draw does about invalid parameters. It leaves its verdict and its arguments in the stream,
// where engine/checks.h reads them unless src/passes/bounds/draws.c has proved them valid. What
// nothing reads costs nothing.
//
// An invalid draw returns a stand-in, so that the hook can reach its end. The first is an ordinary
// number. `predict` runs again with the others, and what changes with them is missing.
#ifndef SIMRUN_RANDOM_VALIDITY_H
#define SIMRUN_RANDOM_VALIDITY_H

#include <simrun/rng.h>

enum { SIMRUN_ORDINARY_STAND_IN, SIMRUN_HIGH_STAND_IN, SIMRUN_LOW_STAND_IN, SIMRUN_STAND_INS };

// Follows any inner draws, which leave verdicts of their own.
SIMRUN_INLINE bool simrun_admit(Rng *rng, bool is_valid, real first, real second, real third) {
    rng->is_invalid = !is_valid;
    rng->arguments[0] = first;
    rng->arguments[1] = second;
    rng->arguments[2] = third;
    return is_valid;
}

SIMRUN_INLINE real simrun_real_stand_in(const Rng *rng) {
    return rng->stand_in == SIMRUN_HIGH_STAND_IN  ? INFINITY
           : rng->stand_in == SIMRUN_LOW_STAND_IN ? -INFINITY
                                                  : 0.5;
}

// From 0 to `most`. The low one changes from draw to draw, so that two do not cancel.
SIMRUN_INLINE int simrun_count_stand_in(const Rng *rng, int most) {
    return rng->stand_in == SIMRUN_HIGH_STAND_IN  ? most
           : rng->stand_in == SIMRUN_LOW_STAND_IN ? (rng->counter.v[3] + 1) % (min(most, 15) + 1)
                                                  : 0;
}

SIMRUN_INLINE real simrun_real_if(Rng *rng, bool is_valid, real draw, real first, real second,
                                  real third) {
    return simrun_admit(rng, is_valid, first, second, third) ? draw : simrun_real_stand_in(rng);
}

// Each is false for NaN. A rate of infinity is a scale of 0.
SIMRUN_INLINE bool simrun_is_scale(real sigma) {
    return sigma >= 0 && sigma < INFINITY;
}

SIMRUN_INLINE bool simrun_is_rate(real beta) {
    return beta > 0;
}

SIMRUN_INLINE bool simrun_can_locate(real mu, real sigma) {
    return mu == mu && simrun_is_scale(sigma);
}

#endif
