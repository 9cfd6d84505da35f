// Exact quantiles in bounded memory, by radix selection: each pass over the trials settles the next
// digit of every quantile's bits. The first pass is the run itself, and the others repeat it.
#pragma once

#include "engine/trial/batch.h"
#include "engine/trial/datasets.h"

// A search is one quantile of one number. With none asked for, every function here does nothing.
typedef struct {
    Batch *batch;
    NumberList probabilities;
    size_t searches;
    uint32_t bits, shift; // of the digit being counted
    uint64_t *prefixes;   // by search: the digits so far
    uint64_t *ranks;   // by search: from 1, among the values with its prefix; 0 if none is finite
    uint64_t *fetched; // one search's counters, whose low words come first
    size_t repeated;   // the trials counted in this pass, unless it is the first
    Kernel *kernel;
    Buffer *prefix_buffer, *count_buffer;
    Datasets datasets;
} Quantiles;

MUST_USE bool quantiles_open(Batch *batch, Quantiles *quantiles, Error *err);
MUST_USE bool quantiles_declare(Quantiles *quantiles, Error *err);

// Counts the trials that the batch now holds.
MUST_USE bool quantiles_add(Quantiles *quantiles, Error *err);

// Makes the remaining passes over the first `trials` trials.
MUST_USE bool quantiles_finish(Quantiles *quantiles, size_t trials, Error *err);

MUST_USE bool quantiles_write(const Quantiles *quantiles, Error *err);
MUST_USE bool quantiles_keep(Quantiles *quantiles, Snapshot *snapshot, Error *err);
