// The diagnostics of a job's own draws, read from its working file. They are the root's alone.
#pragma once

#include "diagnostics/analysis.h"
#include "engine/job.h"

// Measures the draws, which must fill the result, and leaves the figures in job->analysis.
MUST_USE bool job_measure_draws(Job *job, size_t chains_per_superchain, Error *err);
