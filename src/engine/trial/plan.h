// The shape of a run of trials. The block and the groups that reduce it fix the order of every
// sum; the room and the wave never change a number.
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
