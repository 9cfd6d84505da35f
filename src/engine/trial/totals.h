// Sums over the first so many trials, taken block by block.
//
// A run's last block may be short, and a longer run sums that block in another order. So the sums
// as they stood before a short block are kept too, and a longer run goes on from those.
#pragma once

#include "engine/trial/batch.h"

typedef struct {
    const Batch *batch;
    size_t trials;
    void *now, *before_short_block; // plain data without padding
    size_t bytes;
    bool knows_before; // a state from an earlier release may lack those sums
    const char *name, *trials_name, *before_name; // in a saved state
} Totals;

MUST_USE bool totals_open(const Batch *batch, const char *name, size_t bytes, Totals *totals,
                          Error *err);

static inline bool block_is_short(const Batch *batch, size_t block) {
    return batch_block_end(batch, block) % batch->plan.block != 0;
}

// Comes before a block of the batch is added to `now`.
void totals_begin_block(Totals *totals, size_t block);

// The final state stops at the last whole block. Loading leaves the totals as they were, at 0
// trials, if the state has none that this run can go on from.
MUST_USE bool totals_keep(Totals *totals, bool is_final, Snapshot *snapshot, Error *err);

// The trials that a state saved now would count, or that the one just loaded did.
size_t totals_kept(const Totals *totals, bool is_final);
