#pragma once

#include "engine/job.h"

// Refuses local arrays that would overflow a CPU runtime's stack, which it does not survive. Each
// kind's plan accounts for the structs that it declares itself.
MUST_USE bool check_local_arrays(const Job *job, Error *err);
