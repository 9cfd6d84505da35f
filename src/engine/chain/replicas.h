// Parallel tempering of a chain with a score. Each chain has replicas of its own at lower betas,
// down to beta_start, and neighbours exchange their states.
#pragma once

#include "engine/job.h"
#include "engine/ladder_plan.h"
#include "engine/snapshot.h"

typedef struct Sweeper Sweeper;

typedef struct {
    Buffer *states, *scores, *rejections;
    Buffer *tallies; // [chain][SIMRUN_TALLY_REALS]
} Replica;

typedef struct {
    LadderPlan plan;
    Replica rungs[MOST_RUNGS + 1]; // rung 0 has the chains' own states
    Kernel *exchange;
    uint64_t tallied; // sweeps
} Replicas;

// Without tempering there is only rung 0.
MUST_USE bool replicas_open(Sweeper *sweeper, Program *program, Error *err);

// Makes the rungs from `first` on copies of the one above it.
MUST_USE bool replicas_fill(Sweeper *sweeper, size_t first, Error *err);

double replicas_beta(const Sweeper *sweeper, size_t rung);

// Follows a sweep of every rung. In warm-up it also tunes the ladder.
MUST_USE bool replicas_exchange(Sweeper *sweeper, Error *err);

// Of each chain's reals in `tallies`.
size_t replicas_tally_bytes(const Sweeper *sweeper);

MUST_USE bool replicas_keep(Sweeper *sweeper, Snapshot *snapshot, Error *err);
MUST_USE bool replicas_describe(const Sweeper *sweeper, Error *err);
