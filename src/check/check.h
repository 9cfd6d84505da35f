// `simrun check`: finds the faults of a model before a run. The caller fills job->arena and
// job->config. A model that is at fault is refused.
#pragma once

#include "engine/job.h"

// `only` lists the parts to run, between commas; NULL for all.
MUST_USE bool check_job(Job *job, const char *only, FILE *out, Error *err);

// Runs one world by itself, and passes on what it prints.
MUST_USE bool check_one_world(Job *job, size_t world, FILE *out, Error *err);
