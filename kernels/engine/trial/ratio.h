// The likelihood ratios of importance sampling. SIMRUN_RATIO is their number, or -1.
#ifndef SIMRUN_TRIAL_RATIO_H
#define SIMRUN_TRIAL_RATIO_H

#include <simrun/core.h>

// What weighs one number of a trial. See plan_is_weighted.
SIMRUN_INLINE real simrun_ratio(global const real *values, uint room, size_t number, uint place) {
#if SIMRUN_RATIO >= 0
    if (number != SIMRUN_RATIO && number < SIMRUN_WRITTEN_NUMBERS)
        return values[(size_t)SIMRUN_RATIO * room + place];
#endif
    return 1;
}

#endif
