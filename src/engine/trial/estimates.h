// Means and standard errors: the device describes each block, and the host merges them in order.
#pragma once

#include "engine/trial/running.h"
#include "stats/tally.h"

typedef struct {
    const Batch *batch;
    BlockResults blocks;
    size_t trials;
    Tally *tallies; // by number
    Tally *pilot;   // by number, over the first block alone
    Running running;
} Estimates;

MUST_USE bool estimates_open(const Batch *batch, Estimates *estimates, Error *err);

// Adds the trials that the batch now holds.
MUST_USE bool estimates_add(Estimates *estimates, Error *err);

// NaN until there are two finite trials, or pairs.
double estimates_standard_error(const Estimates *estimates, size_t number);

MUST_USE bool estimates_write(const Estimates *estimates, Error *err);

MUST_USE bool estimates_keep(Estimates *estimates, Snapshot *snapshot, Error *err);
