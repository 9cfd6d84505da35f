// Sums across worlds that do not depend on how the work was shared out: the device sums fixed
// blocks of worlds, and the host or a kernel adds the blocks in order.
#pragma once

#include "engine/job.h"
#include "engine/snapshot.h"

// How far apart the terms of neighbouring rows lie, and those of neighbouring worlds.
typedef struct {
    uint32_t row, world;
} TermSteps;

// Two rows of the terms.
typedef struct {
    uint32_t first, second;
} Product;

typedef LIST(Product) ProductList;

typedef struct {
    Kernel *kernel;
    Buffer *products, *sums;
    ScalarType real;
    uint32_t count, worlds, block_length; // `worlds` are this rank's
    Share blocks;
    char *fetched;
    double *totals; // [count], set by block_sums_take
} BlockSums;

size_t block_sums_length(size_t worlds);

// `program` includes engine/blocks.cl. The unit of `worlds` is whole blocks.
MUST_USE bool block_sums_open(Job *job, Program *program, Share worlds, const ProductList *products,
                              Origin blame, BlockSums *sums, Error *err);

// Adds the products of the present terms.
MUST_USE bool block_sums_add(BlockSums *sums, const Buffer *terms, TermSteps steps, Error *err);

// Leaves the present terms' sums on the device, as sums[block][product] for the blocks of all
// ranks. A single rank only queues this. It does not mix with the functions that add and take.
MUST_USE bool block_sums_share(BlockSums *sums, const Buffer *terms, TermSteps steps, Error *err);

// Sets `totals` to all that was added, and starts again from zero.
MUST_USE bool block_sums_take(BlockSums *sums, Error *err);

// Only starts again.
MUST_USE bool block_sums_clear(BlockSums *sums, Error *err);

MUST_USE bool block_sums_keep(BlockSums *sums, const char *name, Snapshot *snapshot, Error *err);
