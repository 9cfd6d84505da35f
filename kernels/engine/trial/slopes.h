// What the code of src/passes/tangent calls.
#ifndef SIMRUN_TRIAL_SLOPES_H
#define SIMRUN_TRIAL_SLOPES_H

#include <simrun/core.h>

// A slope that is not finite belongs to a value that cannot move, such as the logarithm of a
// barrier at 0. Times that value's tangent of 0, it would spread NaN.
SIMRUN_INLINE real simrun_usable_slope(real slope) {
    return fabs(slope) <= REAL_MAX ? slope : 0;
}

#endif
