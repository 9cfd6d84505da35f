// Parallel tempering from a fitted reference (Surjanovic, Syed, Bouchard-Cote and Campbell, 2022).
// Each chain is the top rung of a ladder of its own, so swaps never pass between chains or ranks.
#pragma once

#include "device/program.h"
#include "engine/ladder_plan.h"
#include "engine/posterior/sampler.h"

// A reference that needs more is too poor a fit for more to help.
enum { MOST_POSTERIOR_RUNGS = 24 };

typedef struct {
    Buffer *states, *status;
} Rung;

typedef struct {
    LadderPlan plan;
    Rung rungs[MOST_POSTERIOR_RUNGS + 1]; // the last in use is the reference
    Kernel *swap;
} Ladder;

// Needs the reference. Every rung starts where its chain is.
MUST_USE bool ladder_start(Tuner *tuner, Error *err);

// Gives the device room for the rungs of the plan.
MUST_USE bool ladder_allocate(Tuner *tuner, Error *err);

// Moves the lower rungs and offers the swaps that come before transition launch.first.
MUST_USE bool ladder_scan(Tuner *tuner, Error *err);

// Follows each transition of warm-up. Now and then it respaces the rungs, and adds or removes some.
MUST_USE bool ladder_tune(Tuner *tuner, Error *err);
