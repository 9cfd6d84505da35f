// Hints for the code that src/passes/widen writes.
#ifndef SIMRUN_LANES_H
#define SIMRUN_LANES_H

#include <engine/wide.h>

#define SIMRUN_VECTOR_ALIGNED __attribute__((aligned(sizeof(double16))))

// An unrolled loop would never reach the vectoriser.
#define SIMRUN_IN_TURN _Pragma("clang loop unroll(disable)")
#define SIMRUN_IN_VECTORS SIMRUN_IN_TURN _Pragma("clang loop vectorize_width(16)")
#define SIMRUN_IN_ONE_VECTOR \
    SIMRUN_IN_TURN _Pragma("clang loop vectorize_width(8) interleave(disable)")

SIMRUN_INLINE simrun_wide simrun_wide_of_double(double sum) {
    real high = sum;
    return (simrun_wide){high, high - high == 0 ? sum - high : 0};
}

#endif
