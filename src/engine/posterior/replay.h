// Runs `derive`, `predict` and the likelihood over the draws of job->fit.
#pragma once

#include "engine/job.h"

MUST_USE bool replay_run(Job *job, Error *err);
