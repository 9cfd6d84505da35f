// Transitions of chains whose observations span several work-groups, by two launches for each
// evaluation. No group waits for another, so nothing can hang.
#pragma once

#include "device/program.h"
#include "engine/posterior/protocol.h"
#include "engine/posterior/sampler.h"

// All of it is scratch: nothing here outlasts a call of relay_advance but `evaluations`, which
// changes no number.
typedef struct {
    Kernel *evaluate_part;
    Buffer *pauses; // the chains' scalars, then their groups' requests
    simrun_request *requests;
    size_t evaluations; // that a transition took last time
} Relay;

MUST_USE bool relay_open(Chains *chains, Error *err);

// Makes the transitions that chains->launch describes. `extra` is for the sampler's kernel.
MUST_USE bool relay_advance(Chains *chains, const Buffer *extra, Error *err);
