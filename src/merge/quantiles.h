// Finds the quantiles of independent runs of trials together, from their sketches.
#pragma once

#include "merge/estimates.h"

// Writes the layer's quantiles, and how far each may be from that of all its trials.
MUST_USE bool pool_quantiles(Arena *scratch, const MergePlan *plan, size_t layer,
                             const PooledEstimates *estimates, Error *err);
