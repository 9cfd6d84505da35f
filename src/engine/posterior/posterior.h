// The posterior kind: MCMC on a density.
#pragma once

#include "engine/posterior/chains.h"

MUST_USE bool posterior_run(Job *job, Error *err);

// Builds the run's program, starts its chains and makes the first transitions of a warm-up.
// The metric is still the identity, so the chains hold plain gradients. Nothing is written.
MUST_USE bool posterior_rehearse(Job *job, size_t transitions, Chains **chains, Error *err);
