// The datasets of a merged result: their shapes, and how the runs of a layer make each.
#pragma once

#include "merge/runs.h"
#include "store/stacked_array.h"

typedef enum {
    RULE_COPIED, // from the one run of its layer
    RULE_JOINED, // end to end along its first axis
    RULE_POOLED, // computed from all runs of the layer
    RULE_DATA,   // the same for every seed, and perhaps at every point
    RULE_WINNER, // from the run with the best genome of its point
} Rule;

// An axis of one group. Layers in which it is shorter are padded.
typedef struct {
    const char *group;
    Axis axis;       // at its greatest length
    size_t *lengths; // [layer]; 0 where the group lacks it
    const Run *last; // the run last seen to have it
} Dimension;

typedef struct {
    const char *group, *source_group, *name;
    ScalarType type;
    int rank;
    Dimension *dimensions[MAX_RANK];
    Rule rule;
    size_t runs;   // that have it
    bool has_gaps; // in some run
    bool varies;   // from point to point; only data may not
    size_t filled; // positions joined so far in this layer
    StackedArray *stored;
} Array;

typedef struct {
    Arena *arena;
    Runs *runs;
    LIST(Array) arrays;
    LIST(Dimension *) dimensions;
    const Run *cut_short;  // a run that has more draws than another of its layer, or NULL
    const Run *unsketched; // a run whose quantiles cannot be pooled, so that none are; or NULL
} MergePlan;

// Looks into every run.
MUST_USE bool merge_plan(Arena *arena, Runs *runs, MergePlan *plan, Error *err);

double merge_plan_bytes(const MergePlan *plan);

// Creates the datasets, and the tables of the padded axes' lengths.
MUST_USE bool merge_plan_declare(MergePlan *plan, Result *result, Error *err);

// NULL if there is none.
Array *merge_plan_find(const MergePlan *plan, const char *group, const char *name);

// Gives the product too.
size_t array_shape_in_layer(const Array *array, size_t layer, size_t *shape);

// Writes a pooled array's values in a layer. One that the plan lacks is passed over.
MUST_USE bool merge_plan_write(const MergePlan *plan, const char *group, const char *name,
                               size_t layer, const double *values, Error *err);
