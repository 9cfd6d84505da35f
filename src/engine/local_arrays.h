#pragma once

#include "engine/job.h"

// Refuses local arrays that would overflow a CPU runtime's stack, which it does not survive. Each
// kind's plan accounts for the structs that it declares itself.
MUST_USE bool check_local_arrays(const Job *job, Error *err);

// The same for a work-group of `items`, which share one stack.
MUST_USE bool check_arrays_of_group(const Job *job, size_t items, Error *err);
