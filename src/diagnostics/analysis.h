// What the draws in a result say about each quantity.
#pragma once

#include "stats/moments.h"
#include "stats/ranks.h"
#include "store/reader.h"

// One number of a field.
typedef struct {
    const Field *field;
    size_t index;
    Moments moments;
    RankFigures figures;
} Quantity;

// The sampler's own counts. All but `restarted_chains` cover every transition after warm-up.
typedef struct {
    uint64_t transitions, divergences, non_finite, at_limit, restarted_chains;
} SamplerCounts;

typedef struct Analysis {
    const char *sampler, *precision; // "" where the model makes its own moves
    bool is_search;                  // set by the caller: the draws are not meant to converge
    double log_evidence;             // NaN unless the sampler found it
    SamplerCounts counts;
    RunShape shape;
    StoredDrawsList fields;
    Quantity *quantities; // field by field
    size_t quantity_count;
} Analysis;

// Reads the run's attributes, and lists its quantities. There may be none.
MUST_USE bool analysis_open(Arena *arena, Reader *reader, Analysis *analysis, Error *err);

// Every draw counts in every figure, and the figures do not depend on the number of threads. They
// are copied from `known`, an earlier analysis of the same draws, unless that is NULL.
MUST_USE bool analysis_measure(Analysis *analysis, size_t threads, const Analysis *known,
                               Error *err);

static inline const char *quantity_name(Arena *arena, const Quantity *quantity, Error *err) {
    return field_element_name(arena, quantity->field, quantity->index, err);
}
