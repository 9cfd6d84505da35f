// A separate posterior for each of job->sets. The fits run in waves, each side by side on the
// device, and a checkpoint counts the fits that are done.
#pragma once

#include "engine/job.h"

MUST_USE bool each_run(Job *job, Error *err);
