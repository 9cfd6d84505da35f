// Where a run's time went, for --profile.
#pragma once

#include "engine/job.h"

// Prints on standard error. Call it last: the time since the job was published counts as
// diagnostics.
void profile_print(const Job *job);
