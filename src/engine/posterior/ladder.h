// Non-reversible parallel tempering (Syed, Bouchard-Cote, Deligiannidis and Doucet, 2022), from a
// fitted reference (Surjanovic and others, 2022). Each chain is the top rung of a ladder of its
// own, so swaps never pass between chains or ranks.
#pragma once

#include "device/program.h"
#include "engine/posterior/sampler.h"

enum { MOST_RUNGS = 24 };

typedef struct {
    Buffer *states, *status;
} Rung;

typedef struct {
    size_t bottom;                 // the last rung, which is the reference; 0 without a ladder
    double powers[MOST_RUNGS + 1]; // of the model, falling from 1 to 0
    size_t scans;                  // since it was last tuned
    double barrier;                // the sum of the swaps' rejection rates
} LadderPlan;

typedef struct {
    LadderPlan plan;
    Rung rungs[MOST_RUNGS + 1];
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
