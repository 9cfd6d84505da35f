#include "engine/world/optimizers/device_pool.h"

#include "base/numbers.h"

enum { GROUP = 128, GENES_PER_ITEM = 4 };

static bool build(Arena *arena, DevicePool *twin, Error *err) {
    Source source = source_new(arena);
    Program *program;
    source_include(&source, "engine/world/breed.cl");
    return program_build(twin->device, &source, "", &program, err) &&
           program_kernel(program, "simrun_breed", &twin->breed, err) &&
           program_kernel(program, "simrun_sum_noise", &twin->sum_noise, err) &&
           program_kernel(program, "simrun_express", &twin->express, err);
}

bool device_pool_open(Arena *arena, Device *device, Origin blame, Pool *pool, Error *err) {
    TRY(NEW(arena, pool->twin, 1, err));
    DevicePool *twin = pool->twin;
    size_t bytes = pool->genes * sizeof(double);
    size_t blocks = divide_up(pool->most_recipes, SIMRUN_RECIPES_IN_BLOCK);
    const BufferRequest requests[] = {
        {&twin->rows, (double)pool->rows * (double)bytes, "the optimizer's genomes"},
        {&twin->bounds, 2 * (double)bytes, "the genes' bounds"},
        {&twin->recipes, (double)pool->most_recipes * sizeof(simrun_recipe), "choosing parents"},
        {&twin->sums, (double)blocks * (double)bytes, "the optimizer's sums"},
    };
    twin->device = device;
    return device_allocate(device, requests, LENGTH(requests), blame, err) &&
           buffer_write(twin->bounds, 0, bytes, pool->lower, err) &&
           buffer_write(twin->bounds, bytes, bytes, pool->upper, err) && build(arena, twin, err);
}

// Waiting keeps this work out of the time of the rollouts that follow.
static bool run(const Pool *pool, Kernel *kernel, size_t items, const Argument *arguments,
                size_t count, Error *err) {
    return kernel_launch(kernel, kernel_grid(kernel, items, GROUP), arguments, count, err) &&
           device_finish(pool->twin->device, err);
}

static bool send_recipes(const Pool *pool, size_t count, Error *err) {
    return buffer_write(pool->twin->recipes, 0, count * sizeof *pool->recipes, pool->recipes, err);
}

bool device_pool_breed(const Pool *pool, size_t count, Error *err) {
    const DevicePool *twin = pool->twin;
    uint32_t genes = (uint32_t)pool->genes, recipes = (uint32_t)count;
    const Argument arguments[] = {
        VALUE_ARGUMENT(pool->seed),     VALUE_ARGUMENT(genes),         VALUE_ARGUMENT(recipes),
        BUFFER_ARGUMENT(twin->recipes), BUFFER_ARGUMENT(twin->bounds), BUFFER_ARGUMENT(twin->rows),
    };
    return send_recipes(pool, count, err) &&
           run(pool, twin->breed, count * divide_up(genes, GENES_PER_ITEM), arguments,
               LENGTH(arguments), err);
}

bool device_pool_sum_noise(const Pool *pool, size_t count, double *sums, Error *err) {
    const DevicePool *twin = pool->twin;
    uint32_t genes = (uint32_t)pool->genes, recipes = (uint32_t)count;
    size_t blocks = divide_up(count, SIMRUN_RECIPES_IN_BLOCK);
    const Argument arguments[] = {
        VALUE_ARGUMENT(pool->seed),     VALUE_ARGUMENT(genes),       VALUE_ARGUMENT(recipes),
        BUFFER_ARGUMENT(twin->recipes), BUFFER_ARGUMENT(twin->sums),
    };
    return send_recipes(pool, count, err) &&
           run(pool, twin->sum_noise, blocks * divide_up(genes, GENES_PER_ITEM), arguments,
               LENGTH(arguments), err) &&
           buffer_read(twin->sums, 0, blocks * genes * sizeof *sums, sums, err);
}

// The values of MEAN_OF and SCALE_OF change from one generation to the next.
static bool send_table(Arena *scratch, DevicePool *twin, const Genes *genes, Error *err) {
    simrun_gene *table;
    BufferRequest request = {&twin->table, (double)genes->count * sizeof *table,
                             "the genes' ranges"};
    TRY(twin->table || device_allocate(twin->device, &request, 1, genes->layout->origin, err));
    TRY(NEW(scratch, table, genes->count, err));
    for (size_t k = 0, position = 0; k < genes->count; k++) {
        const Gene *gene = &genes->items[k];
        table[k] = (simrun_gene){.origin = gene->origin,
                                 .width = gene->width,
                                 .lowest = gene->lowest,
                                 .highest = gene->highest,
                                 .offset = (unsigned)gene->offset,
                                 .bytes = (unsigned)scalar_size(gene->field->type),
                                 .is_real = scalar_is_real(gene->field->type),
                                 .position = gene->field->marks.statistic ? -1 : (int)position++};
    }
    return buffer_write(twin->table, 0, genes->count * sizeof *table, table, err);
}

bool device_pool_express(const Pool *pool, const Genes *genes, size_t first, size_t count,
                         Buffer *genomes, Error *err) {
    DevicePool *twin = pool->twin;
    Arena scratch = {0};
    bool is_sent = send_table(&scratch, twin, genes, err);
    arena_free(&scratch);
    uint32_t searched = (uint32_t)pool->genes, numbers = (uint32_t)genes->count;
    uint32_t members = (uint32_t)count, row = (uint32_t)first;
    uint64_t bytes = genes->bytes;
    const Argument arguments[] = {
        VALUE_ARGUMENT(searched),    VALUE_ARGUMENT(numbers),  VALUE_ARGUMENT(members),
        VALUE_ARGUMENT(row),         VALUE_ARGUMENT(bytes),    BUFFER_ARGUMENT(twin->table),
        BUFFER_ARGUMENT(twin->rows), BUFFER_ARGUMENT(genomes),
    };
    return is_sent &&
           run(pool, twin->express, count * genes->count, arguments, LENGTH(arguments), err);
}
