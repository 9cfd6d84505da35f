// What the command line can do with a configuration. The caller fills job->arena, job->config and
// job->started, and calls job_close afterwards.
#pragma once

#include "engine/job.h"

// Runs the job and publishes its result.
MUST_USE bool run_job(Job *job, bool overwrite, Error *err);
