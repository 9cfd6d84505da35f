// Adds up the histograms of independent runs of trials.
#pragma once

#include "merge/plan.h"

// Exact where the runs' bins line up. Where they do not, a bin's count is shared among those that
// it overlaps, and `inexact` becomes the name of such a field.
MUST_USE bool pool_histograms(Arena *scratch, const MergePlan *plan, size_t layer,
                              const char **inexact, Error *err);
