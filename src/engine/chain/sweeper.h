// The chains on the device. Between launches, the buffers and `sweeps` are all that they are.
#pragma once

#include "engine/chain/plan.h"
#include "engine/chain/protocol.h"
#include "engine/chain/replicas.h"
#include "engine/checkpoints.h"
#include "engine/progress.h"
#include "engine/recorder.h"

struct Sweeper {
    Job *job;
    ChainPlan plan;
    Share share; // of plan.chains
    Kernel *start, *advance;
    simrun_sweep_launch launch;
    Pace pace;
    Recorder recorder; // of the draws

    size_t sweeps; // made so far by each chain
    Buffer *states, *best_states, *best_scores, *records;
    Buffer *failure;
    Replicas replicas;
};

// Plans the run, builds the model and allocates the chains.
MUST_USE bool sweeper_open(Job *job, Sweeper *sweeper, Error *err);

// Runs the model's `start`.
MUST_USE bool sweeper_start(Sweeper *sweeper, Error *err);

// Draws `first` and on will go into the recorder's batch.
void sweeper_begin_batch(Sweeper *sweeper, size_t first, size_t count);

// Sweeps until each chain has made `sweeps`, which the batch must have room for. `progress` counts
// from the start or the end of warm-up.
MUST_USE bool sweeper_advance(Sweeper *sweeper, size_t sweeps, Progress *progress, Error *err);

size_t sweeper_draws(const Sweeper *sweeper);

// Starts to write the batch. Those of its draws that are not yet made hold no meaning.
MUST_USE bool sweeper_take_batch(Sweeper *sweeper, Error *err);

MUST_USE bool sweeper_keep(Sweeper *sweeper, Snapshot *snapshot, Error *err);
