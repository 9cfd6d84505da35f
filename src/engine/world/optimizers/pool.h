// An optimizer's rows of positions, on the host or on the device. A large population is bred where
// it runs: the host only chooses parents, and says in a recipe how to make each child. Both places
// take the same random numbers and do the same arithmetic, but for the rounding of `log`.
#pragma once

#include "device/device.h"
#include "engine/world/recipe.h"

typedef struct {
    size_t genes, rows;
    const double *lower, *upper; // [genes]
    uint64_t seed;
    double *values;          // [rows][genes], or NULL if they are on the device
    struct DevicePool *twin; // otherwise NULL
    simrun_recipe *recipes;  // [most_recipes], for the caller to fill
    size_t most_recipes;
} Pool;

// The caller has set the sizes, the bounds and the seed. `device` is NULL for the host.
MUST_USE bool pool_open(Arena *arena, Device *device, Origin blame, Pool *pool, Error *err);

MUST_USE bool pool_write(Pool *pool, size_t row, size_t count, const double *values, Error *err);
MUST_USE bool pool_read(const Pool *pool, size_t row, size_t count, double *values, Error *err);

// Follows the first `count` recipes.
MUST_USE bool pool_breed(Pool *pool, size_t count, Error *err);

// Sets sum[genes] to the sum of the mutations of so many recipes, without bounds and at a chance
// of 1.
MUST_USE bool pool_sum_noise(Pool *pool, size_t count, double *sum, Error *err);

// Does `work` for each index from 0 to count - 1, on as many threads as so many numbers repay.
typedef void IndexWork(const void *context, size_t index);
void for_each_index(size_t count, size_t numbers, IndexWork *work, const void *context);
