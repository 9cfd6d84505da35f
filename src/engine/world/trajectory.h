// /trajectory: the first [world] record trials of one genome, step by step. Every rank runs them,
// and the root writes them.
#pragma once

#include "engine/recorder.h"
#include "engine/world/rollouts.h"

// Starts zeroed.
typedef struct {
    Recorder recorder;
    size_t steps; // recorded so far
} Trajectory;

// Refuses what cannot be recorded of a best genome that runs `trials` trials.
MUST_USE bool trajectory_check(const Job *job, size_t trials, Error *err);

// Adds the recording kernel to `source`.
MUST_USE bool trajectory_plan(Job *job, Trajectory *trajectory, Source *source, Error *err);

// Creates the result, with room for `bytes` besides the trajectories.
MUST_USE bool trajectory_open(Job *job, Trajectory *trajectory, double bytes, Error *err);

// Runs the contest's one genome again, with the kernels that scored it.
MUST_USE bool trajectory_record(Trajectory *trajectory, Rollouts *rollouts, Contest contest,
                                Error *err);

// Adds to the result what goes with the recording.
MUST_USE bool trajectory_describe(Rollouts *rollouts, Error *err);

MUST_USE bool trajectory_keep(Trajectory *trajectory, Rollouts *rollouts, Snapshot *snapshot,
                              Error *err);
