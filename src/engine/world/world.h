// The world kind: agents, physics and fitness.
#pragma once

#include "engine/job.h"

MUST_USE bool world_run(Job *job, Error *err);

// Builds the model and tries it briefly.
MUST_USE bool world_check(Job *job, FILE *out, Error *err);
