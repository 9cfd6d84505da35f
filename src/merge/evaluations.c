#include "merge/evaluations.h"

#include <string.h>

#include "base/spelling.h"
#include "merge/champions.h"
#include "store/pieces.h"

// One dataset of /evaluation, for a stretch of the genomes, over the runs of a point.
typedef struct {
    const char *name;
    size_t first, genomes;
    size_t width;  // the numbers of one trial
    double *means; // [genomes][width]; sums until the last run is added
    size_t trials;
} Pool;

static bool is_evaluation(const Run *run) {
    return !attribute_named(&run->attributes, "optimizer").type;
}

bool evaluates_same_genomes(const Run *run) {
    return is_evaluation(run) && (!strstr(run->identity, "\nworld.genomes\trandom\n") ||
                                  attribute_named(&run->attributes, "genes").count == 0);
}

bool evaluates_apart(const Run *run) {
    return is_evaluation(run) && !evaluates_same_genomes(run) &&
           !strstr(run->identity, "\nworld.trial_set\t1\n");
}

static size_t best_genome(const Run *run) {
    return attribute_named(&run->attributes, "best_genome").count;
}

static bool refuse_shape(const Run *run, const char *name, Error *err) {
    return refuse(err, (Origin){.file = run->path},
                  "/evaluation/%s is missing or has the wrong shape; run it again", name);
}

static bool add_run(void *context, Run *run, Reader *reader, Arena *scratch, Error *err) {
    Pool *pool = context;
    StoredArrayList group;
    TRY(reader_list_arrays(reader, "evaluation", 2, &group, err));
    const StoredArray *stored = stored_array_named(&group, pool->name);
    if (!stored || stored->leading_rank != 2 || stored->field.count != pool->width ||
        pool->first >= stored->leading[0] || pool->genomes > stored->leading[0] - pool->first)
        return refuse_shape(run, pool->name, err);
    size_t shape[MAX_READ_RANK], row = stored->leading[1] * pool->width;
    stored_array_shape(stored, shape);
    shape[0] = pool->genomes;
    Pieces pieces = pieces_of(2 + stored->field.rank, shape);
    double *values;
    TRY(NEW(scratch, values, pieces.count, err));
    for (size_t at = 0; pieces.count; pieces_advance(&pieces)) {
        Slab slab = pieces.slab;
        slab.start[0] += pool->first;
        TRY(reader_read_slab(stored, &slab, SCALAR_DOUBLE, values, err));
        for (size_t i = 0; i < pieces.count; i++, at++)
            pool->means[at / row * pool->width + at % pool->width] += values[i];
    }
    pool->trials += stored->leading[1];
    return true;
}

static Run *runs_of_point(const Runs *runs, size_t layer, size_t *count) {
    size_t first = layer / runs->seeds * runs->seeds;
    *count = runs->starts[first + runs->seeds] - runs->starts[first];
    return runs_of_layer(runs, first);
}

static bool fill_pool(Arena *arena, const Runs *runs, size_t layer, Pool *pool, Error *err) {
    size_t count, length = pool->genomes * pool->width;
    Run *first = runs_of_point(runs, layer, &count);
    TRY(NEW(arena, pool->means, length, err) && runs_visit(first, count, add_run, pool, err));
    for (size_t i = 0; i < length; i++)
        pool->means[i] /= (double)pool->trials;
    return true;
}

static bool choose(Arena *arena, const MergePlan *plan, size_t layer, const Run **best,
                   Overlooked *overlooked, Error *err) {
    size_t count, shape[MAX_RANK] = {0};
    const Run *first = runs_of_point(plan->runs, layer, &count);
    const Array *fitness = merge_plan_find(plan, "evaluation", "fitness");
    if (fitness)
        array_shape_in_layer(fitness, layer, shape);
    Pool pool = {"fitness", .genomes = shape[0], .width = 1};
    TRY(fill_pool(arena, plan->runs, layer, &pool, err));
    *best = first;
    for (const Run *run = first; run < first + count; run++) {
        if (best_genome(run) >= pool.genomes)
            return refuse_shape(run, pool.name, err);
        if (is_higher(pool.means[best_genome(run)], pool.means[best_genome(*best)]))
            *best = run;
    }
    size_t leader = best_genome(*best);
    for (size_t genome = 0; genome < pool.genomes; genome++)
        leader = is_higher(pool.means[genome], pool.means[leader]) ? genome : leader;
    if (leader != best_genome(*best) && !overlooked->run)
        *overlooked = (Overlooked){first, leader};
    return true;
}

bool find_best_evaluation(const MergePlan *plan, size_t layer, const Run **best,
                          Overlooked *overlooked, Error *err) {
    Arena scratch = {0};
    bool ok = choose(&scratch, plan, layer, best, overlooked, err);
    arena_free(&scratch);
    return ok;
}

static bool pool_figure(const MergePlan *plan, const Run *best, const char *name, Error *err) {
    size_t layer = run_layer(plan->runs, best), shape[MAX_RANK];
    const Array *array = merge_plan_find(plan, "best", name);
    Pool pool = {name, best_genome(best), .genomes = 1,
                 .width = array ? array_shape_in_layer(array, layer, shape) : 0};
    Arena scratch = {0};
    bool ok = pool.width == 0 || (fill_pool(&scratch, plan->runs, layer, &pool, err) &&
                                  merge_plan_write(plan, "best", name, layer, pool.means, err));
    arena_free(&scratch);
    return ok;
}

bool pool_best_figures(const MergePlan *plan, const Run *best, Error *err) {
    Value metrics = attribute_named(&best->attributes, "metrics");
    for (const Array *array = plan->arrays.items; array != LIST_END(plan->arrays); array++)
        TRY(array->rule != RULE_WINNER || metrics.type != VALUE_TEXT ||
            !word_among(array->name, metrics.text) || pool_figure(plan, best, array->name, err));
    return pool_figure(plan, best, "fitness", err);
}
