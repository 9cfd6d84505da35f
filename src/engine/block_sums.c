#include "engine/block_sums.h"

#include <string.h>

#include "base/numbers.h"

enum { USUAL_BLOCKS = 128, LONGEST_BLOCK = 256, GROUP = 64 };

static size_t block_bytes(const BlockSums *sums) {
    return sums->count * scalar_size(sums->real);
}

static size_t sums_bytes(const BlockSums *sums) {
    return sums->blocks.count * block_bytes(sums);
}

static size_t all_bytes(const BlockSums *sums) {
    return sums->blocks.all * block_bytes(sums);
}

size_t block_sums_length(size_t worlds) {
    return min_size(power_of_two_below(worlds / USUAL_BLOCKS), LONGEST_BLOCK);
}

bool block_sums_open(Job *job, Program *program, Share worlds, const ProductList *products,
                     Origin blame, BlockSums *sums, Error *err) {
    size_t length = block_sums_length(worlds.all);
    *sums =
        (BlockSums){.real = job->model.real,
                    .count = (uint32_t)products->count,
                    .worlds = (uint32_t)worlds.count,
                    .block_length = (uint32_t)length,
                    .blocks = cluster_share(divide_up(worlds.all, length), worlds.unit / length)};
    size_t list_bytes = products->count * sizeof(Product);
    const BufferRequest requests[] = {
        {&sums->products, (double)list_bytes, "the list of sums"},
        {&sums->sums, (double)all_bytes(sums), "sums across worlds"},
    };
    TRY(device_allocate(job->device, requests, LENGTH(requests), blame, err));
    TRY(buffer_write(sums->products, 0, list_bytes, products->items, err));
    sums->fetched = arena_alloc(job->arena, sums->blocks.all, block_bytes(sums), err);
    TRY(sums->fetched && NEW(job->arena, sums->totals, sums->count, err));
    return program_kernel(program, "simrun_sum_blocks", &sums->kernel, err);
}

static bool launch(BlockSums *sums, const Buffer *terms, TermSteps steps, uint32_t accumulates,
                   Error *err) {
    const Argument arguments[] = {
        BUFFER_ARGUMENT(terms),       BUFFER_ARGUMENT(sums->products),
        BUFFER_ARGUMENT(sums->sums),  VALUE_ARGUMENT(sums->count),
        VALUE_ARGUMENT(sums->worlds), VALUE_ARGUMENT(sums->block_length),
        VALUE_ARGUMENT(steps),        VALUE_ARGUMENT(accumulates),
    };
    Grid grid = kernel_grid(sums->kernel, sums->blocks.count * sums->count, GROUP);
    return kernel_launch(sums->kernel, grid, arguments, LENGTH(arguments), err);
}

bool block_sums_add(BlockSums *sums, const Buffer *terms, TermSteps steps, Error *err) {
    return launch(sums, terms, steps, true, err);
}

static bool fetch(BlockSums *sums, Error *err) {
    char *own = sums->fetched + sums->blocks.first * block_bytes(sums);
    return buffer_read(sums->sums, 0, sums_bytes(sums), own, err) &&
           cluster_gather_everywhere(sums->blocks, block_bytes(sums), sums->fetched, err);
}

bool block_sums_share(BlockSums *sums, const Buffer *terms, TermSteps steps, Error *err) {
    TRY(launch(sums, terms, steps, false, err));
    return cluster_size() == 1 ||
           (fetch(sums, err) && buffer_write(sums->sums, 0, all_bytes(sums), sums->fetched, err));
}

static void add_block(BlockSums *sums, const void *block) {
    double *totals = sums->totals;
    if (sums->real == SCALAR_FLOAT)
        for (size_t i = 0; i < sums->count; i++)
            totals[i] += ((const float *)block)[i];
    else
        for (size_t i = 0; i < sums->count; i++)
            totals[i] += ((const double *)block)[i];
}

bool block_sums_take(BlockSums *sums, Error *err) {
    TRY(fetch(sums, err));
    memset(sums->totals, 0, sums->count * sizeof *sums->totals);
    for (size_t block = 0; block < sums->blocks.all; block++)
        add_block(sums, sums->fetched + block * block_bytes(sums));
    return block_sums_clear(sums, err);
}

bool block_sums_clear(BlockSums *sums, Error *err) {
    return buffer_clear(sums->sums, 0, sums_bytes(sums), err);
}

bool block_sums_keep(BlockSums *sums, const char *name, Snapshot *snapshot, Error *err) {
    return keep_shares(snapshot, name, sums->sums, sums->blocks, block_bytes(sums),
                       block_bytes(sums), err);
}
