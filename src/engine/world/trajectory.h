// /trajectory: the first [world] record trials of one genome, step by step.
#pragma once

#include "engine/recorder.h"
#include "engine/world/rollouts.h"

// Refuses what cannot be recorded of a best genome that runs `trials` trials.
MUST_USE bool trajectory_check(const Job *job, size_t trials, Error *err);

// Adds the recording kernel to `source`. The recorder starts zeroed.
MUST_USE bool trajectory_plan(Job *job, Recorder *recorder, Source *source, Error *err);

// Creates the result, with room for `bytes` besides the trajectories.
MUST_USE bool trajectory_open(Job *job, Recorder *recorder, double bytes, Error *err);

// Runs the contest's one genome again, with the kernels that scored it.
MUST_USE bool trajectory_record(Rollouts *rollouts, Recorder *recorder, Contest contest,
                                Error *err);
