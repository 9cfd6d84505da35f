// Means and standard errors: the device describes each block, and the host merges them in order.
#pragma once

#include "engine/trial/refinement.h"
#include "engine/trial/running.h"
#include "engine/trial/totals.h"
#include "stats/span.h"
#include "stats/tally.h"

typedef struct {
    const Batch *batch;
    BlockResults blocks;
    Tally *tallies; // by number
    Totals totals;  // the same as PackedTally, brought up to date when needed
    Running running;
    Refinement refinement;
} Estimates;

MUST_USE bool estimates_open(const Batch *batch, Estimates *estimates, Error *err);

// Has the device describe the blocks that the batch now holds.
MUST_USE bool estimates_measure(Estimates *estimates, Error *err);

// What one number's finite values span in one of those blocks.
Span estimates_block_span(const Estimates *estimates, size_t block, size_t number);

// Adds those blocks. Fails if they contradict a control's mean.
MUST_USE bool estimates_add(Estimates *estimates, Error *err);

// 2 for trials in antithetic pairs, and otherwise 1.
size_t estimates_unit(const Estimates *estimates);

// NaN until there are two finite trials, or pairs.
static inline double estimates_standard_error(const Estimates *estimates, size_t number) {
    return estimates->refinement.estimates[number].standard_error;
}

// Fails if every likelihood ratio was 0, or if those that underflow in single precision matter.
MUST_USE bool estimates_check_ratios(const Estimates *estimates, Error *err);

MUST_USE bool estimates_write(const Estimates *estimates, Error *err);

MUST_USE bool estimates_keep(Estimates *estimates, bool is_final, Snapshot *snapshot, Error *err);
