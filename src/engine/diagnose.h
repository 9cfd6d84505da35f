// The diagnostics of a job's own draws, read from its working file. They are the root's alone.
#pragma once

#include "diagnostics/analysis.h"
#include "engine/job.h"

// Measures the draws, which must fill the result. The analysis lives in `scratch`, and a copy of
// its figures in job->analysis, where the next call finds its suspects.
MUST_USE bool job_measure_draws(Job *job, Arena *scratch, size_t chains_per_superchain, Goal goal,
                                Analysis *analysis, Error *err);

// Sets the attribute `converged` of a concluded posterior or chain. Any rank or kind may call it.
MUST_USE bool job_judge(Job *job, Error *err);
