// Independent Monte Carlo: the header that a trial model includes first.
#ifndef SIMRUN_TRIAL_H
#define SIMRUN_TRIAL_H

#include <simrun/context.h>
#include <simrun/library.h>
#include <simrun/math/builtins.h>

// `world` is the trial's number.
typedef struct {
    SIMRUN_CONTEXT_MEMBERS;
    constant char *simrun_failure;
} Context;

#include <simrun/failure.h>

#endif
