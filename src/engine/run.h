// What the command line can do with a configuration. The caller fills job->arena, job->config and
// job->started, and calls job_close afterwards.
#pragma once

#include "engine/job.h"

// Runs the job and publishes its result.
MUST_USE bool run_job(Job *job, bool overwrite, Error *err);

// Tests the model without a run, and reports to `out`. With `show_source`, it only prints the code
// that simrun derives from the model.
MUST_USE bool check_job(Job *job, bool show_source, FILE *out, Error *err);
