// The draws that the page plots: for some quantities, a pool from all chains, and the courses of a
// few.
#pragma once

#include "diagnostics/analysis.h"

enum { MOST_SAMPLED_DRAWS = 1 << 16, LEAST_SAMPLED_CHAINS = 8, MOST_DIVERGENCES = 500 };

typedef struct {
    const Quantity *quantity;
    double *pool;      // spread evenly over all draws of all chains
    double *draws;     // [chain][draw]: evenly spaced chains, and then the stray one
    double *divergent; // at each divergence of the sample
} SampledQuantity;

typedef struct {
    size_t chains, chain_stride, draws, draw_stride;
    size_t pool_size, stratum; // the pool has one draw in so many
    bool has_stray;            // some chain stands far out from the rest
    size_t stray_chain;
    size_t divergences, all_divergences; // they come from all draws, not only from those above
    SampledQuantity *quantities;
    size_t count;
} Sample;

// Of more than `most` quantities, takes those that converged worst and the first of each field.
MUST_USE bool sample_take(Arena *arena, Reader *reader, const Analysis *analysis, size_t most,
                          Sample *sample, Error *err);
