// The whole gradient for a CPU's vector units, with a chain in each lane. The data's subscripts are
// the same for all chains, so a gather is one load, and a recurrence runs for all chains at once.
#pragma once

#include "base/source.h"

typedef struct Subject Subject;

enum { PACK_CHAINS = 8 };

// What came of it, in statements run for one pack.
typedef struct {
    size_t loops; // over the lanes, each of which adds to the build; 0 if nothing was written
    double in_vectors, in_turn; // the second run for each chain by itself
} Pack;

// Writes simrun_evaluate_lanes, for kernels/engine/posterior/likelihood/packs.h, unless the model
// is one that this pass cannot follow. The gradient must be derivable.
MUST_USE bool pack_write(const Subject *subject, Pack *pack, Source *source, Error *err);
