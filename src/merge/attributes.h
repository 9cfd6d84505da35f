// The root attributes of a merged result.
#pragma once

#include "merge/runs.h"
#include "store/result.h"

// Those of one layer: counts summed over its runs, the best score of any, and so on.
MUST_USE bool attributes_pool(Arena *arena, const Runs *runs, size_t layer, AttributeList *pooled,
                              Error *err);

// Adds an attribute, or replaces it.
MUST_USE bool attributes_set(Arena *arena, AttributeList *list, const char *name, Value value,
                             Error *err);

// What all layers agree on goes to the root, and the rest to /stack. Where seeds were pooled, /runs
// keeps what differed between the runs.
MUST_USE bool attributes_write(Arena *arena, const Runs *runs, const AttributeList *layers,
                               Result *result, Error *err);
