// The posterior kind: MCMC on a density.
#pragma once

#include "engine/posterior/chains.h"
#include "engine/posterior/draws.h"
#include "engine/posterior/tuner.h"

typedef struct {
    Chains chains;
    Tuner tuner;
    Draws draws;
    bool is_finished;
} Posterior;

MUST_USE bool posterior_run(Job *job, Error *err);

// Two steps of that, once the chains and the draws are planned and `source` has their kernels.
MUST_USE bool posterior_build(Posterior *run, Source *source, Error *err);
MUST_USE bool posterior_open_kernels(Posterior *run, Error *err);

// Builds the run's program, starts its chains and makes the first transitions of a warm-up.
// The metric is still the identity, so the chains hold plain gradients. Nothing is written.
MUST_USE bool posterior_rehearse(Job *job, size_t transitions, Chains **chains, Error *err);
