// The shape of a run of trials. Only the block's length affects the numbers, and it follows from
// the size of Outcome alone.
#pragma once

#include "engine/job.h"

enum { LONGEST_BLOCK = 1 << 14 };

typedef struct {
    const Layout *outcome;
    size_t numbers; // in one Outcome
    size_t block;   // trials that the device reduces together
    size_t room;    // trials in a batch: whole blocks
    size_t wave;    // trials in one step of a launch: enough to occupy the device
    size_t trial_group, moment_group, histogram_group; // work-items
} TrialPlan;

// Checks the settings against each other, and writes back those left at auto.
MUST_USE bool trial_plan(Job *job, TrialPlan *plan, Error *err);
