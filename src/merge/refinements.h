// Pools what Sobol points and control variates add to runs of trials, and their covariances.
#pragma once

#include "merge/estimates.h"

// Follows the pooling of the plain tallies. Sets each field's `errors`, if the runs are refined.
MUST_USE bool pool_refinements(Arena *scratch, const MergePlan *plan, size_t layer,
                               PooledEstimates *pool, Error *err);
