// A histogram for each number of Outcome. The numbers of one field share their edges. Unless the
// configuration sets those, they are a grid that widens before each block to cover it.
#pragma once

#include "engine/trial/datasets.h"
#include "engine/trial/estimates.h"
#include "stats/bin_grid.h"

// With no bins, every function here does nothing.
typedef struct {
    const Batch *batch;
    size_t bins, fields;
    double *edges; // [field][bins + 1]; until the end, 0 for a field that has a grid

    Totals totals; // of the next two
    Span *covered; // by field
    double *cells; // [number][bins + 2]: the underflow, the bins and the overflow

    BinGrid *grids;       // by field: those of `cells`
    BinGrid *block_grids; // [block][field], for the batch
    void *sent_grids;     // the same in two reals each, as the device has them
    double *scratch;      // [bins]
    Buffer *edge_buffer, *grid_buffer, *field_buffer;
    BlockResults blocks;

    Datasets inside_sets, below_sets, above_sets;
    Variable **edge_sets; // by field
} Histograms;

// Reads the settings; the batch needs only its job and plan.
MUST_USE bool histograms_plan(const Batch *batch, Histograms *histograms, Error *err);
MUST_USE bool histograms_open(Histograms *histograms, Error *err);
MUST_USE bool histograms_declare(Histograms *histograms, Error *err);

// Adds the trials that the batch now holds, and that `estimates` has measured, unless they were
// added before.
MUST_USE bool histograms_add(Histograms *histograms, const Estimates *estimates, Error *err);

MUST_USE bool histograms_write(Histograms *histograms, Error *err);

MUST_USE bool histograms_keep(Histograms *histograms, bool is_final, Snapshot *snapshot,
                              Error *err);
