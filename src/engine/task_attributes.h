// What the result of a sweep's task says of its sweep, for `merge` to read.
#pragma once

#include "engine/job.h"

// Does nothing for a run that is no task.
MUST_USE bool write_task_attributes(Job *job, Error *err);
