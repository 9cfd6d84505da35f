// The trial kind: independent Monte Carlo.
#pragma once

#include "engine/job.h"

MUST_USE bool trial_run(Job *job, Error *err);

// Builds the model and tries it briefly.
MUST_USE bool trial_check(Job *job, FILE *out, Error *err);
