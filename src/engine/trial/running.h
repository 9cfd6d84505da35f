// The estimates as they stood after 16, 32, 64... trials, which show how a run converged.
#pragma once

#include "engine/trial/batch.h"

// Plain data, so that a checkpoint can hold it.
typedef struct {
    double mean, standard_error;
} RunningEstimate;

typedef struct {
    const Batch *batch;
    RunningEstimate *estimates; // [point][number]
} Running;

MUST_USE bool running_open(const Batch *batch, Running *running, Error *err);

// Where the estimates after so many trials go, by number; NULL if those are not kept.
RunningEstimate *running_point(const Running *running, size_t trials);

// Fills the points inside the first block, which the batch now holds, from its single trials.
MUST_USE bool running_add_first_block(Running *running, Error *err);

// Keeps the points within so many trials.
MUST_USE bool running_keep(Running *running, size_t trials, Snapshot *snapshot, Error *err);

MUST_USE bool running_write(const Running *running, size_t trials, Error *err);
