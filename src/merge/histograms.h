// Adds up the histograms of independent runs of trials.
#pragma once

#include "merge/plan.h"

// Exact, unless an earlier release chose bins that do not line up with the pool's. Such a bin's
// count is shared among those that it overlaps, and `inexact` becomes the name of its field.
MUST_USE bool pool_histograms(Arena *scratch, const MergePlan *plan, size_t layer,
                              const char **inexact, Error *err);
