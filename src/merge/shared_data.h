// A field of Data that is the same at every point of a sweep is stored once.
#pragma once

#include "merge/plan.h"

// Sets `varies` on the others.
MUST_USE bool find_varying_data(MergePlan *plan, Error *err);
