// Brings the tallies of observations.h from a generation's worlds to the host.
#pragma once

#include "engine/world/rollouts.h"

static inline size_t tallies_bytes(const Rollouts *rollouts) {
    return rollouts->plan.tally_bytes * SIMRUN_OBSERVED_WORLDS;
}

// Takes those of the wave that has just been scored, if it has any.
MUST_USE bool tallies_collect(Rollouts *rollouts, Share share, Error *err);

// Adds those of the last contest to the host's.
void tallies_add_up(const Rollouts *rollouts, double *tally);
