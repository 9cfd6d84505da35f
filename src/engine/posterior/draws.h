// The draws that a run keeps, from the sampler's launches to the result.
#pragma once

#include "engine/posterior/chains.h"
#include "engine/recorder.h"

// Every group that may have draws.
#define DRAW_GROUPS                                                                           \
    "posterior sample_stats log_likelihood log_prior posterior_predictive predictions prior " \
    "sample_stats_prior prior_predictive"

typedef struct {
    Chains *chains;
    Recorder recorder;
    Kernel *emit;
    size_t first_staged; // the first draw that lies on the device
    size_t first;        // the first of those that no full batch has taken
    size_t most_staged;  // batches that can wait there
    size_t emitters;     // work-items that turn positions into outputs
    double staged_bytes; // for chains->draws
    double batch_bytes;  // for recorder.batch
} Draws;

// Chooses the outputs and the batch's size, and writes the kernel that fills a batch.
MUST_USE bool draws_plan(Draws *draws, Source *source, Error *err);

// Creates the result.
MUST_USE bool draws_open(Draws *draws, Error *err);

size_t draws_made(const Chains *chains);

// Adds the counts of all chains to `totals`, which has SIMRUN_TALLIES.
MUST_USE bool draws_sum_tallies(const Chains *chains, uint64_t *totals, Error *err);

// Runs the tuned chains, for the given draws or until the target is met, and writes their draws.
MUST_USE bool draws_sample(Draws *draws, Error *err);

// Writes the draws made so far, even from a batch that is not full, and waits.
MUST_USE bool draws_flush(Draws *draws, size_t *written, Error *err);
