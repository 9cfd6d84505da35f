// The sampler's kernels. Tempering and retries would slow every run, so a program has them only
// once warm-up finds that they are needed.
#pragma once

#include "engine/posterior/tuner.h"

// Adds the plan's kernels to source that holds the model.
void kernels_write(const Job *job, const Plan *plan, Source *source);

// Takes them from chains->program.
MUST_USE bool kernels_open(Tuner *tuner, Error *err);

// Builds them again, unless the plan has these two choices already.
MUST_USE bool kernels_change(Tuner *tuner, bool is_tempered, bool retries, Error *err);
