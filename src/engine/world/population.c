#include "engine/world/population.h"

#include "engine/world/optimizers/device_pool.h"

bool population_open(Study *study, Search *search, Population *population, Error *err) {
    Arena *arena = study->job->arena;
    *population = (Population){.study = study, .search = search};
    return NEW(arena, population->genomes, search->size * study->genes.bytes, err) &&
           NEW(arena, population->means, search->size * study->rollouts.plan.figures, err);
}

static void express_member(const void *context, size_t member) {
    const Population *population = context;
    genes_to_genome(&population->study->genes, search_member(population->search, member),
                    population_genome(population, member));
}

bool population_express(Population *population, const void **genomes, Error *err) {
    const Study *study = population->study;
    const Search *search = population->search;
    *genomes = search->pool.twin ? NULL : population->genomes;
    if (search->pool.twin)
        return device_pool_express(&search->pool, &study->genes, search->first_member, search->size,
                                   study->rollouts.genomes, err);
    for_each_index(search->size, search->size * study->genes.count, express_member, population);
    return true;
}

bool population_fetch(Population *population, size_t first, size_t count, Error *err) {
    size_t bytes = population->study->genes.bytes;
    return !population->search->pool.twin ||
           buffer_read(population->study->rollouts.genomes, first * bytes, count * bytes,
                       population_genome(population, first), err);
}

static bool keep_rows(Pool *pool, Snapshot *snapshot, const char *name, size_t first, size_t count,
                      Error *err) {
    size_t bytes = count * pool->genes * sizeof(double);
    if (!pool->twin)
        return keep_bytes(snapshot, name, pool->values + first * pool->genes, bytes, err);
    Arena scratch = {0};
    double *values = arena_alloc(&scratch, bytes, 1, err);
    bool is_kept = values && (snapshot->is_loading || pool_read(pool, first, count, values, err)) &&
                   keep_bytes(snapshot, name, values, bytes, err) &&
                   (!snapshot->is_loading || pool_write(pool, first, count, values, err));
    arena_free(&scratch);
    return is_kept;
}

// Earlier releases kept the scratch of `es` and `ga` after their state.
bool population_keep_search(Population *population, Snapshot *snapshot, Error *err) {
    Search *search = population->search;
    const Keeping *keeping = search->optimizer->keeping;
    return KEEP(snapshot, "generation", search->generation, err) &&
           keep_rows(&search->pool, snapshot, "members", search->first_member, search->size, err) &&
           (!keeping || !keeping->is_in_pool ||
            keep_rows(&search->pool, snapshot, "elites", search->size, keeping->room(search),
                      err)) &&
           (search->state_count == 0 ||
            (search->optimizer->further_rows ? keep_start : keep_bytes)(
                snapshot, "optimizer", search->state, search->state_count * sizeof(double), err));
}

bool population_keep(Population *population, Snapshot *snapshot, Error *err) {
    const Study *study = population->study;
    size_t size = population->search->size;
    return keep_bytes(snapshot, "population", population->genomes, size * study->genes.bytes,
                      err) &&
           keep_bytes(snapshot, "population_means", population->means, size * study->figures.bytes,
                      err);
}

bool population_describe(const Population *population, bool is_scored, Error *err) {
    const Study *study = population->study;
    Job *job = study->job;
    Axis axis = {.name = "genome", .length = population->search->size};
    Placing placing = {"population", .axes = &axis, .rank = 1};
    Rows genomes = {population->genomes, .stride = study->genes.bytes};
    Rows means = {population->means, .stride = study->figures.bytes};
    return columns_put(job->arena, job->result, placing, study->genes.layout, genomes, err) &&
           (!is_scored ||
            columns_put(job->arena, job->result, placing, &study->figures, means, err));
}
