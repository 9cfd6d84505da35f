// A merged sweep at a glance: each quantity under each setting, across the seeds.
#pragma once

#include "report/digest.h"

// With several seeds `error` is that of their mean, from how they differ. With one it is the run's
// own, as it is for pooled seeds.
typedef struct {
    double mean, error;
    double lowest, highest; // of the seeds; NaN unless there are several
} Compared;

typedef struct {
    size_t runs; // 0 if a partial merge lacks them all
    Convergence convergence;
} Setting;

typedef struct {
    Stack keys; // the swept keys; or the seed, where nothing else differs
    size_t layers_each;
    Setting *settings; // [stack_layers(&keys)]
    StringList names;  // of the quantities
    size_t most_names;
    bool has_more_names;
    Compared *values;    // [setting][most_names]
    const char *verdict; // of the kinds that have draws; else NULL
    bool has_failed;
    StringList warnings;
} Comparison;

// Takes the first `most_names` quantities of `fields`, which is NULL for all, from a stacked
// result.
MUST_USE bool compare_settings(Arena *arena, const char *path, const char *fields,
                               size_t most_names, Comparison *comparison, Error *err);

static inline Compared *compared_at(const Comparison *comparison, size_t setting, size_t name) {
    return &comparison->values[setting * comparison->most_names + name];
}
