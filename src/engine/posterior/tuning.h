// The step size and the trajectory's length. The device learns them, in samplers/tune.cl, through a
// stretch of transitions. Between stretches the host's copy is the one that counts.
#pragma once

#include "engine/posterior/chains.h"
#include "engine/snapshot.h"

MUST_USE bool tuning_send(const simrun_tuning *tuning, Chains *chains, Error *err);

// Waits for the stretch to end.
MUST_USE bool tuning_fetch(simrun_tuning *tuning, Chains *chains, Error *err);

// The best step size for a standard normal.
float tuning_normal_step(const Plan *plan);

// Forgets the values that were counted towards the final ones.
void tuning_unsettle(simrun_tuning *tuning);

// Takes the mean of those values, if there are any.
void tuning_freeze(simrun_tuning *tuning);

MUST_USE bool tuning_keep(simrun_tuning *tuning, Snapshot *snapshot, Error *err);
