#include "engine/world/optimizers/pool.h"

#include <string.h>

#include "base/numbers.h"
#include "base/parallel.h"
#include "base/text.h"
#include "device/host_memory.h"
#include "engine/world/optimizers/device_pool.h"
#include "engine/world/optimizers/random.h"
#include "stats/normal.h"

typedef struct {
    IndexWork *work;
    const void *context;
    size_t count, tasks;
} Division;

static bool do_share(void *context, size_t thread, size_t task, Error *err) {
    (void)thread, (void)err;
    const Division *division = context;
    size_t end = (task + 1) * division->count / division->tasks;
    for (size_t i = task * division->count / division->tasks; i < end; i++)
        division->work(division->context, i);
    return true;
}

void for_each_index(size_t count, size_t numbers, IndexWork *work, const void *context) {
    enum { TASKS_PER_THREAD = 16 };
    size_t threads = threads_for_pass(numbers);
    Division division = {work, context, count, min_size(count, threads * TASKS_PER_THREAD)};
    Error never;
    (void)!parallel_for(threads, division.tasks, do_share, &division, &never);
}

static bool open_on_host(Arena *arena, Origin blame, Pool *pool, Error *err) {
    double bytes = (double)pool->rows * (double)pool->genes * sizeof *pool->values;
    HostRoom room = host_room();
    if (bytes > room.bytes)
        return refuse(err, blame,
                      "the population needs %s of memory, but %s leaves room for %s. Make the run "
                      "smaller, or raise that limit",
                      bytes_text(bytes).chars, room.limit, bytes_text(room.bytes).chars);
    return NEW(arena, pool->values, pool->rows * pool->genes, err);
}

bool pool_open(Arena *arena, Device *device, Origin blame, Pool *pool, Error *err) {
    TRY(device ? device_pool_open(arena, device, blame, pool, err)
               : open_on_host(arena, blame, pool, err));
    return NEW(arena, pool->recipes, pool->most_recipes, err);
}

static double *row_of(const Pool *pool, size_t row) {
    return pool->values + row * pool->genes;
}

bool pool_write(Pool *pool, size_t row, size_t count, const double *values, Error *err) {
    size_t bytes = pool->genes * sizeof *values;
    if (count > 0 && pool->twin)
        return buffer_write(pool->twin->rows, row * bytes, count * bytes, values, err);
    return count == 0 || memcpy(row_of(pool, row), values, count * bytes);
}

bool pool_read(const Pool *pool, size_t row, size_t count, double *values, Error *err) {
    size_t bytes = pool->genes * sizeof *values;
    return pool->twin ? buffer_read(pool->twin->rows, row * bytes, count * bytes, values, err)
                      : memcpy(values, row_of(pool, row), count * bytes) != NULL;
}

static Random stream_of(const Pool *pool, const simrun_recipe *recipe, uint32_t lane) {
    return random_stream(pool->seed, recipe->purpose, recipe->member, lane, recipe->generation);
}

static double within_bounds(const Pool *pool, size_t k, double position) {
    position = position < pool->lower[k] ? pool->lower[k] : position;
    return position > pool->upper[k] ? pool->upper[k] : position;
}

static void mix(const Pool *pool, const simrun_recipe *recipe, double *restrict child) {
    const double *parents[] = {row_of(pool, recipe->first), row_of(pool, recipe->second)};
    Random random = stream_of(pool, recipe, SIMRUN_LANE_OF_MIXING);
    for (size_t first = 0; first < pool->genes; first += 32) {
        uint32_t bits = random_bits(&random);
        for (size_t k = first; k < min_size(first + 32, pool->genes); k++, bits >>= 1)
            child[k] = parents[bits & 1][k];
    }
}

static void lay_base(const Pool *pool, const simrun_recipe *recipe, double *restrict child) {
    const double *first = row_of(pool, recipe->first), *second = row_of(pool, recipe->second);
    Random random = stream_of(pool, recipe, SIMRUN_LANE_OF_NOISE);
    if (recipe->base == SIMRUN_COPY_FIRST)
        memcpy(child, first, pool->genes * sizeof *child);
    else if (recipe->base == SIMRUN_MIX_GENES)
        mix(pool, recipe, child);
    else if (recipe->base == SIMRUN_UNIFORM)
        random_uniforms(&random, child, pool->genes);
    else
        for (size_t k = 0; k < pool->genes; k++)
            child[k] = within_bounds(pool, k, first[k] + recipe->share * (second[k] - first[k]));
}

// The genes that mutate are listed without a branch, since the processor could not predict one.
static void mutate(const Pool *pool, const simrun_recipe *recipe, double *restrict child) {
    Random random = stream_of(pool, recipe, SIMRUN_LANE_OF_NOISE);
    for (size_t first = 0; first < pool->genes; first += RANDOM_BATCH) {
        double uniforms[RANDOM_BATCH], normals[RANDOM_BATCH];
        size_t length = min_size(pool->genes - first, RANDOM_BATCH), genes[RANDOM_BATCH] = {0},
               count = 0;
        random_uniforms(&random, uniforms, length);
        for (size_t i = 0; i < length; i++) {
            genes[count] = first + i;
            count += uniforms[i] < recipe->chance;
        }
        for (size_t i = 0; recipe->chance < 1 && i < count; i++)
            uniforms[i] = uniforms[genes[i] - first] / recipe->chance;
        normal_quantiles(uniforms, normals, count);
        for (size_t i = 0; i < count; i++) {
            size_t k = genes[i];
            double step = recipe->sigma * normals[i];
            if (recipe->has_mirror)
                child[pool->genes + k] = within_bounds(pool, k, child[k] - step);
            child[k] = within_bounds(pool, k, child[k] + step);
        }
    }
}

static void follow(const void *context, size_t index) {
    const Pool *pool = context;
    const simrun_recipe *recipe = &pool->recipes[index];
    lay_base(pool, recipe, row_of(pool, recipe->row));
    if (recipe->chance > 0)
        mutate(pool, recipe, row_of(pool, recipe->row));
}

bool pool_breed(Pool *pool, size_t count, Error *err) {
    if (pool->twin)
        return count == 0 || device_pool_breed(pool, count, err);
    for_each_index(count, count * pool->genes, follow, pool);
    return true;
}

typedef struct {
    const Pool *pool;
    size_t count;
    double *sums; // [block][genes]
} Summing;

static void sum_block(const void *context, size_t block) {
    const Summing *summing = context;
    const Pool *pool = summing->pool;
    size_t end = min_size((block + 1) * SIMRUN_RECIPES_IN_BLOCK, summing->count);
    for (size_t at = block * SIMRUN_RECIPES_IN_BLOCK; at < end; at++) {
        Random random = stream_of(pool, &pool->recipes[at], SIMRUN_LANE_OF_NOISE);
        for (size_t first = 0; first < pool->genes; first += RANDOM_BATCH) {
            double normals[RANDOM_BATCH], *sums = summing->sums + block * pool->genes + first;
            size_t length = min_size(pool->genes - first, RANDOM_BATCH);
            random_normals(&random, normals, length);
            for (size_t i = 0; i < length; i++)
                sums[i] += pool->recipes[at].sigma * normals[i];
        }
    }
}

bool pool_sum_noise(Pool *pool, size_t count, double *sum, Error *err) {
    size_t blocks = divide_up(count, SIMRUN_RECIPES_IN_BLOCK);
    Arena scratch = {0};
    Summing summing = {pool, .count = count};
    TRY(NEW(&scratch, summing.sums, blocks * pool->genes, err));
    if (!pool->twin)
        for_each_index(blocks, count * pool->genes, sum_block, &summing);
    bool is_summed = !pool->twin || device_pool_sum_noise(pool, count, summing.sums, err);
    memset(sum, 0, pool->genes * sizeof *sum);
    for (size_t block = 0; block < blocks; block++)
        for (size_t k = 0; k < pool->genes; k++)
            sum[k] += summing.sums[block * pool->genes + k];
    arena_free(&scratch);
    return is_summed;
}
