// Exact quantiles in bounded memory, by radix selection. The sketch says in which bucket each lies,
// and each further pass over the trials settles the next digit of its place there.
#pragma once

#include "engine/trial/datasets.h"
#include "engine/trial/sketches.h"

// What is known of one quantile of one number. Plain data, without padding.
typedef struct {
    simrun_keys keys; // where it lies; none if it has no value
    double weight;    // of the trials there
    double tail;      // of that weight, what lies beyond the quantile
} Search;

// With none asked for, every function here does nothing.
typedef struct {
    Batch *batch;
    NumberList probabilities;
    size_t count;
    Search *searches; // [number][probability]
    uint64_t trials;  // that the searches are for; 0 before they begin
    uint64_t passed;  // of those, counted in this pass
    uint32_t bits;    // of a digit

    Kernel *kernel;
    Buffer *search_buffer, *counter_buffer;
    simrun_search *sent;
    uint64_t *counters, *halves; // of one search, and the halves of their words
    Datasets datasets;
} Quantiles;

MUST_USE bool quantiles_open(Batch *batch, Quantiles *quantiles, Error *err);
MUST_USE bool quantiles_declare(Quantiles *quantiles, Error *err);

// Repeats the trials of the gathered sketches until every quantile is known.
MUST_USE bool quantiles_finish(Quantiles *quantiles, const Sketches *sketches, Error *err);

MUST_USE bool quantiles_write(const Quantiles *quantiles, Error *err);
MUST_USE bool quantiles_keep(Quantiles *quantiles, Snapshot *snapshot, Error *err);
