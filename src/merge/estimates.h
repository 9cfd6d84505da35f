// Pools the estimates of independent runs of trials.
#pragma once

#include "merge/plan.h"

// Writes the layer's means, errors, extremes and quantiles. `attributes` are the layer's, and learn
// whether the pool meets the target error.
MUST_USE bool pool_estimates(Arena *scratch, const MergePlan *plan, size_t layer,
                             AttributeList *attributes, Error *err);

// A field's values in one group of a run, which must number `count`.
MUST_USE bool read_figures(const Run *run, const StoredArrayList *group, const char *name,
                           size_t count, double **values, Error *err);
