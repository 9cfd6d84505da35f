// The rows of pool.h, on the device.
#pragma once

#include "device/program.h"
#include "engine/world/genes.h"
#include "engine/world/optimizers/pool.h"

typedef struct DevicePool {
    Device *device;
    Kernel *breed, *sum_noise, *express;
    Buffer *rows, *bounds, *recipes, *sums;
    Buffer *table; // of simrun_gene, once it is needed
} DevicePool;

MUST_USE bool device_pool_open(Arena *arena, Device *device, Origin blame, Pool *pool, Error *err);
MUST_USE bool device_pool_breed(const Pool *pool, size_t count, Error *err);

// Fills sums[block][genes].
MUST_USE bool device_pool_sum_noise(const Pool *pool, size_t count, double *sums, Error *err);

// As genes_to_genome, for `count` rows from `first` on.
MUST_USE bool device_pool_express(const Pool *pool, const Genes *genes, size_t first, size_t count,
                                  Buffer *genomes, Error *err);
