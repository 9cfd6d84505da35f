// Estimates from Sobol points. The trials of one scrambling are not independent, but the
// scramblings are, so errors and control variates come from their means alone.
#pragma once

#include "engine/trial/measured.h"
#include "engine/trial/protocol.h"
#include "engine/trial/totals.h"

// Each sum is its two doubles together.
typedef struct {
    double terms[2], weights[2];
} ScramblingSums;

typedef struct {
    const Batch *batch;
    BlockResults blocks;
    Totals totals;                        // of ScramblingSums[number][scrambling]
    double (*errors)[SIMRUN_SCRAMBLINGS]; // by number: each scrambling's part in the mean's error
} Scramblings;

MUST_USE bool scramblings_open(const Batch *batch, Scramblings *scramblings, Error *err);
MUST_USE bool scramblings_measure(Scramblings *scramblings, const BlockResults *moments,
                                  Error *err);
void scramblings_add_block(Scramblings *scramblings, const BlockResults *moments, size_t block);

// Fills estimates[number].
void scramblings_estimate(Scramblings *scramblings, const Controls *controls, Estimate *estimates);

// Of two of those estimates.
double scramblings_covariance(const Scramblings *scramblings, size_t first, size_t second);
