// The chain kind: the author's own Markov kernel.
#pragma once

#include "engine/job.h"

MUST_USE bool chain_run(Job *job, Error *err);

// Builds the model and tries it briefly.
MUST_USE bool chain_check(Job *job, FILE *out, Error *err);
