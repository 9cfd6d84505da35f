// The members that every kind's Context starts with.
#ifndef SIMRUN_CONTEXT_H
#define SIMRUN_CONTEXT_H

#include <simrun/rng.h>

#define SIMRUN_CONTEXT_MEMBERS \
    Rng *rng;                  \
    ulong world;               \
    int step, steps

#endif
