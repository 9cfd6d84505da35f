// When a run with a target_error stops. It looks only at counts of trials that the settings fix.
#pragma once

#include "engine/trial/estimates.h"

typedef struct {
    const Batch *batch;
    double error;      // NaN without a target
    size_t next_check; // the count of trials at which to look again; without a target, all
    double expected;   // a guess at the trials in all, for showing progress
    bool is_met;
    bool is_over; // it is met, but for numbers that more trials would not bring to it
} Target;

// The batch needs only its job and plan.
MUST_USE bool target_plan(const Batch *batch, Target *target, Error *err);

// Does nothing before the next check is due.
void target_check(Target *target, const Estimates *estimates);

// Fails if the target is finer than single precision resolves a mean.
MUST_USE bool target_check_precision(const Target *target, const Estimates *estimates, Error *err);

// After loading. A target keeps no state, since the count of trials and their errors imply it.
void target_catch_up(Target *target, const Estimates *estimates);

MUST_USE bool target_write(const Target *target, Error *err);
