// Pools the estimates of independent runs of trials.
#pragma once

#include "merge/plan.h"
#include "stats/tally.h"

// One field of Outcome, over the runs of a layer.
typedef struct {
    const char *name;
    size_t count;
    bool is_conditional;  // see stats/tally.h
    Tally *tallies;       // [count]
    const double *errors; // [count] if the runs are refined, or NULL
} PooledField;

typedef struct {
    LIST(PooledField) fields; // in Outcome's order
    size_t unit, trials;
    bool is_refined;        // see tally_group
    const char *importance; // the field of likelihood ratios, or NULL
    const char *missing;    // those marked MISSING, or NULL
} PooledEstimates;

// Writes the layer's means, errors and extremes. `attributes` are the layer's, and learn the pool's
// effective trials and whether it meets the target error.
MUST_USE bool pool_estimates(Arena *scratch, const MergePlan *plan, size_t layer,
                             AttributeList *attributes, PooledEstimates *pool, Error *err);

// A field's values in one group of a run, which must number `count`.
MUST_USE bool read_figures(const Run *run, const StoredArrayList *group, const char *name,
                           size_t count, double **values, Error *err);
