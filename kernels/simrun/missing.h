// Gaps in a field of Data that is marked MISSING.
#ifndef SIMRUN_MISSING_H
#define SIMRUN_MISSING_H

#include <simrun/core.h>

SIMRUN_OVERLOAD bool is_missing(real x) {
    return x != x;
}

// MISSING_INT in src/base/scalar.h.
SIMRUN_OVERLOAD bool is_missing(int x) {
    return x == -2147483647;
}

#endif
