// Sums across worlds that do not depend on how the work was shared out: the device sums fixed
// blocks of worlds, and the host adds the blocks in order.
#pragma once

#include "engine/job.h"

// Two rows of terms[row][world].
typedef struct {
    uint32_t first, second;
} Product;

typedef LIST(Product) ProductList;

typedef struct {
    Kernel *kernel;
    Buffer *products, *sums;
    ScalarType real;
    uint32_t count, worlds, block_length;
    size_t blocks;
    void *fetched;
    double *totals; // [count], set by block_sums_take
} BlockSums;

// `program` includes engine/blocks.cl.
MUST_USE bool block_sums_open(Job *job, Program *program, size_t worlds,
                              const ProductList *products, Origin blame, BlockSums *sums,
                              Error *err);

// Adds the products of the present terms.
MUST_USE bool block_sums_add(BlockSums *sums, const Buffer *terms, Error *err);

// Sets `totals` to all that was added, and starts again from zero.
MUST_USE bool block_sums_take(BlockSums *sums, Error *err);
