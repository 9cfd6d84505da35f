// The trial kind: independent Monte Carlo.
#pragma once

#include "engine/job.h"

MUST_USE bool trial_run(Job *job, Error *err);
