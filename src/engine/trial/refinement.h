// Estimates that improve on the plain means and errors, by Sobol points or control variates, and
// the covariances of the outcomes. Errors that fine, and those of differences, include rounding.
// Where the plan has none of these, it gives the plain figures.
#pragma once

#include "engine/trial/products.h"
#include "engine/trial/scramblings.h"
#include "stats/tally.h"

typedef struct {
    const Batch *batch;
    const BlockResults *moments;
    const Tally *tallies; // by number
    Controls controls;    // the plan's, with their means
    Scramblings scramblings;
    Products products;
    Estimate *estimates; // by number, as refinement_settle left them
} Refinement;

// The caller has set the first three members, and the data are prepared.
MUST_USE bool refinement_open(Refinement *refinement, Error *err);

// These follow the same steps for the moments and the tallies.
MUST_USE bool refinement_measure(Refinement *refinement, Error *err);
void refinement_add_block(Refinement *refinement, size_t block);
MUST_USE bool refinement_keep(Refinement *refinement, bool is_final, Snapshot *snapshot,
                              Error *err);

// Brings the estimates up to date.
void refinement_settle(Refinement *refinement);

// Fails if the trials contradict a control's mean, which would bias every other.
MUST_USE bool refinement_check_controls(const Refinement *refinement, Error *err);

// Writes the means, their errors and the covariances.
MUST_USE bool refinement_write(const Refinement *refinement, Error *err);
