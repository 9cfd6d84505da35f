// A kernel may allow smaller work-groups than its device does, and only building it tells.
#pragma once

#include "engine/job.h"

// Plans for job->device_info and builds. It writes nothing before its program is built.
typedef bool (*Attempt)(Job *job, void *context, Error *err);

// Calls `attempt`. Whenever its kernels turn out not to allow the groups that it planned, calls it
// again with the settings as they were, and with the kernels' limit in job->device_info.
MUST_USE bool job_fit_groups(Job *job, Attempt attempt, void *context, Error *err);
