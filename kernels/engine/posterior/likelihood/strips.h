// What the generated simrun_observe_strips needs. It takes the observations in vectors of 16, and
// keeps a sum for each of the 16 slots: of every slope, and in double precision of the terms.
#ifndef SIMRUN_STRIPS_H
#define SIMRUN_STRIPS_H

#include <engine/posterior/likelihood/lanes.h>

#define SIMRUN_HAS_STRIPS

// Compilers otherwise keep to vectors of 256 bits.
#define SIMRUN_WIDE_INLINE SIMRUN_INLINE __attribute__((min_vector_width(512)))

#define SIMRUN_SUM_SLOTS(Type)                                 \
    SIMRUN_OVERLOAD Type simrun_sum_slots(const Type *slots) { \
        Type##16 all = *(const Type##16 *)slots;               \
        Type##8 eight = all.lo + all.hi;                       \
        Type##4 four = eight.lo + eight.hi;                    \
        return (four.x + four.z) + (four.y + four.w);          \
    }
SIMRUN_SUM_SLOTS(float)
SIMRUN_SUM_SLOTS(double)

SIMRUN_INLINE simrun_wide simrun_total_of_slots(const double *totals) {
    return simrun_wide_of_double(simrun_sum_slots(totals));
}

#endif
