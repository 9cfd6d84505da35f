// Where a run's time went, for --profile.
#pragma once

#include "engine/job.h"

// Prints on standard error. Call it last, since the total runs until then.
void profile_print(const Job *job);
