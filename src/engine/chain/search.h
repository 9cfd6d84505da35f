// The best states of a model that has a score, and when to stop looking for better ones.
#pragma once

#include "engine/chain/sweeper.h"

typedef struct {
    Sweeper *sweeper;
    size_t last_sweep; // of the run, unless a better score comes by then
    Variable *scores, **fields;
    size_t batch_length; // chains that the host holds at a time
} ChainSearch;

// Declares /best in the result, if the model has a score.
MUST_USE bool chain_search_open(Sweeper *sweeper, ChainSearch *search, Error *err);

// Like sweeper_advance, but stops at the first draw at which [anneal] patience has run out.
MUST_USE bool chain_search_advance(ChainSearch *search, size_t sweeps, Progress *progress,
                                   Error *err);

static inline bool chain_search_is_over(const ChainSearch *search) {
    return search->sweeper->sweeps == search->last_sweep;
}

// Comes after sweeper_keep.
MUST_USE bool chain_search_keep(ChainSearch *search, Snapshot *snapshot, Error *err);

// Fill /best, and its attributes.
MUST_USE bool chain_search_store(const ChainSearch *search, Error *err);
MUST_USE bool chain_search_describe(const ChainSearch *search, Error *err);
