// A sketch of each number of Outcome. It narrows down the run's own quantiles, and is stored so
// that a merge can find those of several runs.
#pragma once

#include "engine/trial/sketch_device.h"

// Without quantiles, `items` is NULL and every function here does nothing.
typedef struct {
    const Batch *batch;
    Sketcher sketcher;
    Sketch **items; // by number; each rank counts its own trials
    size_t trials;  // of all ranks
    SketchDevice device;
} Sketches;

MUST_USE bool sketches_open(const Batch *batch, Sketches *sketches, Error *err);

// Adds those of the batch's trials that were not added before.
MUST_USE bool sketches_add(Sketches *sketches, Error *err);

// Moves all ranks' counts to the root.
MUST_USE bool sketches_gather(Sketches *sketches, Error *err);

// Comes after sketches_gather.
MUST_USE bool sketches_write(const Sketches *sketches, Error *err);

MUST_USE bool sketches_keep(Sketches *sketches, Snapshot *snapshot, Error *err);
