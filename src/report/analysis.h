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

typedef struct {
    const char *sampler, *precision; // "" where the model makes its own moves
    bool is_search;                  // set by the caller: the draws are not meant to converge
    double log_evidence;             // NaN unless the sampler found it
    SamplerCounts counts;
    RunShape shape;
    StoredDrawsList fields;
    Quantity *quantities; // field by field
    size_t quantity_count;
} Analysis;

// Every draw counts in every figure. The figures do not depend on the number of threads.
MUST_USE bool analyse_posterior(Arena *arena, Reader *reader, size_t threads, Analysis *analysis,
                                Error *err);

static inline const char *quantity_name(Arena *arena, const Quantity *quantity, Error *err) {
    return field_element_name(arena, quantity->field, quantity->index, err);
}
