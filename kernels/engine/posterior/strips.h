// What the generated simrun_observe_strips needs. It takes SIMRUN_STRIPS strips of
// SIMRUN_STRIP_WIDTH observations, and adds each lane's terms into a double of its own.
#ifndef SIMRUN_STRIPS_H
#define SIMRUN_STRIPS_H

#include <engine/wide.h>

#define SIMRUN_VECTOR_ALIGNED __attribute__((aligned(64)))

// An unrolled loop would never reach the vectoriser.
#define SIMRUN_IN_TURN _Pragma("clang loop unroll(disable)")
#define SIMRUN_IN_VECTORS                                    \
    SIMRUN_IN_TURN _Pragma("clang loop vectorize_width(16)") \
        _Pragma("clang loop interleave_count(SIMRUN_STRIP_WIDTH / 16)")

#define SIMRUN_SUM_LANES(Type)                                 \
    SIMRUN_OVERLOAD Type simrun_sum_lanes(const Type *lanes) { \
        Type##16 sum = vload16(0, lanes);                      \
        for (int i = 1; i < SIMRUN_STRIP_WIDTH / 16; i++)      \
            sum += vload16(i, lanes);                          \
        Type##8 eight = sum.lo + sum.hi;                       \
        Type##4 four = eight.lo + eight.hi;                    \
        return (four.x + four.z) + (four.y + four.w);          \
    }
SIMRUN_SUM_LANES(float)
SIMRUN_SUM_LANES(double)

SIMRUN_INLINE simrun_wide simrun_total_of_lanes(const double *totals) {
    double sum = simrun_sum_lanes(totals);
    real high = sum;
    return (simrun_wide){high, high - high == 0 ? sum - high : 0};
}

#endif
