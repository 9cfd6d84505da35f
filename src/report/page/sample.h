// The draws that the page plots: some quantities, evenly spaced chains and evenly spaced draws.
#pragma once

#include "report/analysis.h"

enum { MOST_SAMPLED_DRAWS = 1 << 16, LEAST_SAMPLED_CHAINS = 8, MOST_DIVERGENCES = 500 };

typedef struct {
    const Quantity *quantity;
    double *draws;     // [chain][draw]
    double *divergent; // at each divergence of the sample
} SampledQuantity;

typedef struct {
    size_t chains, chain_stride, draws, draw_stride;
    size_t divergences, all_divergences; // they come from all draws, not only from those above
    SampledQuantity *quantities;
    size_t count;
} Sample;

// Of more than `most` quantities, takes those that converged worst and the first of each field.
MUST_USE bool sample_take(Arena *arena, Reader *reader, const Analysis *analysis, size_t most,
                          Sample *sample, Error *err);
