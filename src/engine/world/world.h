// The world kind: agents, physics and fitness.
#pragma once

#include "engine/job.h"

MUST_USE bool world_run(Job *job, Error *err);
