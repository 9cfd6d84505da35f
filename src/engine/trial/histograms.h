// A histogram for each number of Outcome. The numbers of one field share their edges.
#pragma once

#include "engine/trial/datasets.h"
#include "engine/trial/estimates.h"

typedef struct {
    double low, high;
} Span;

// With no bins, every function here does nothing.
typedef struct {
    const Batch *batch;
    size_t bins;
    int32_t weight; // the number that weighs each trial, or -1
    Span *spans;    // by field; empty until the configuration or the pilot sets it
    double *edges;  // [field][bins + 1]
    Buffer *edge_buffer, *field_buffer;
    BlockResults blocks;
    double *inside, *below, *above; // [number][bins], [number] and [number]
    Datasets inside_sets, below_sets, above_sets;
    Variable **edge_sets; // by field
} Histograms;

// Reads the settings; the batch needs only its job and plan.
MUST_USE bool histograms_plan(const Batch *batch, Histograms *histograms, Error *err);
MUST_USE bool histograms_open(Histograms *histograms, Error *err);
MUST_USE bool histograms_declare(Histograms *histograms, Error *err);

// Adds the trials that the batch now holds, after `estimates` has.
MUST_USE bool histograms_add(Histograms *histograms, const Estimates *estimates, Error *err);

MUST_USE bool histograms_write(const Histograms *histograms, Error *err);

// Comes after estimates_keep.
MUST_USE bool histograms_keep(Histograms *histograms, const Estimates *estimates,
                              Snapshot *snapshot, Error *err);
