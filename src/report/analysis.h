// What the draws in a result say about each quantity.
#pragma once

#include "stats/moments.h"
#include "stats/ranks.h"
#include "store/reader.h"

// One number of a field.
typedef struct {
    const Field *field;
    size_t index;
    Moments moments;     // of all draws
    RankFigures figures; // of the subset, with sample sizes scaled to the whole run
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
    DrawRange subset;
    StoredDrawsList fields;
    Quantity *quantities; // field by field
    size_t quantity_count;
} Analysis;

// The figures do not depend on the number of threads.
MUST_USE bool analyse_posterior(Arena *arena, Reader *reader, size_t threads, Analysis *analysis,
                                Error *err);

// The draws that rank-based figures use: all of them, within a budget.
DrawRange choose_subset(RunShape shape, size_t quantities);

static inline bool uses_all_draws(const Analysis *analysis) {
    return analysis->subset.chains == analysis->shape.chains &&
           analysis->subset.draws == analysis->shape.draws;
}

static inline const char *quantity_name(Arena *arena, const Quantity *quantity, Error *err) {
    return field_element_name(arena, quantity->field, quantity->index, err);
}
