#include "merge/estimates.h"

#include <math.h>
#include <string.h>

#include "base/spelling.h"
#include "merge/attributes.h"
#include "stats/tally.h"

bool read_figures(const Run *run, const StoredArrayList *group, const char *name, size_t count,
                  double **values, Error *err) {
    const StoredArray *stored = stored_array_named(group, name);
    if (!stored || stored->field.count != count)
        return refuse(err, (Origin){run->path, 0},
                      "a dataset '%s' is missing or has the wrong shape; run it again", name);
    return reader_read_all(stored, values, err);
}

// One field of Outcome, over the runs so far.
typedef struct {
    const char *name;
    size_t count, quantiles;
    Tally *tallies;            // [count]
    long double *weighed_sums; // [count][quantiles]: each run's quantile times its finite trials
} FieldPool;

typedef struct {
    LIST(FieldPool) fields;
    size_t unit, trials;
} Pool;

static bool open_pool(Arena *arena, const MergePlan *plan, size_t layer, Pool *pool, Error *err) {
    for (const Array *array = plan->arrays.items; array < plan->arrays.items + plan->arrays.count;
         array++) {
        size_t shape[MAX_RANK];
        FieldPool field = {.name = array->name, .count = array_shape_in_layer(array, layer, shape)};
        if (field.count == 0 || strcmp(array->group, tally_figure_names[FIGURE_MEAN]) != 0)
            continue;
        const Array *quantiles = merge_plan_find(plan, "quantiles", array->name);
        field.quantiles =
            quantiles ? array_shape_in_layer(quantiles, layer, shape) / field.count : 0;
        TRY(NEW(arena, field.tallies, field.count, err));
        TRY(NEW(arena, field.weighed_sums, field.count * field.quantiles, err));
        TRY(LIST_PUSH(arena, &pool->fields, field, err));
    }
    return true;
}

// `groups` are those of the figures, and then that of the quantiles.
static bool add_field(const Pool *pool, const FieldPool *field, const Run *run,
                      const StoredArrayList *groups, Error *err) {
    size_t trials = attribute_named(&run->attributes, "trials").count, width = field->quantiles;
    double *stored[TALLY_FIGURES], *quantiles = NULL;
    for (TallyFigure figure = 0; figure < TALLY_FIGURES; figure++)
        TRY(read_figures(run, &groups[figure], field->name, field->count, &stored[figure], err));
    TRY(!width || read_figures(run, &groups[TALLY_FIGURES], field->name, field->count * width,
                               &quantiles, err));
    for (size_t i = 0; i < field->count; i++) {
        double figures[TALLY_FIGURES];
        for (TallyFigure figure = 0; figure < TALLY_FIGURES; figure++)
            figures[figure] = stored[figure][i];
        Tally part = tally_of_figures(figures, trials, pool->unit);
        tally_merge(&field->tallies[i], &part, pool->unit);
        for (size_t k = i * width; part.count && k < (i + 1) * width; k++)
            field->weighed_sums[k] += (long double)quantiles[k] * part.count;
    }
    return true;
}

static bool add_run(void *context, Run *run, Reader *reader, Arena *scratch, Error *err) {
    (void)scratch;
    const Pool *pool = context;
    StoredArrayList groups[TALLY_FIGURES + 1];
    for (TallyFigure figure = 0; figure < TALLY_FIGURES; figure++)
        TRY(reader_list_arrays(reader, tally_figure_names[figure], 0, &groups[figure], err));
    TRY(reader_list_arrays(reader, "quantiles", 0, &groups[TALLY_FIGURES], err));
    for (size_t i = 0; i < pool->fields.count; i++)
        TRY(add_field(pool, &pool->fields.items[i], run, groups, err));
    return true;
}

static bool write_field(Arena *arena, const MergePlan *plan, size_t layer, const Pool *pool,
                        const FieldPool *field, Error *err) {
    double *values;
    TRY(NEW(arena, values, field->count * (field->quantiles + 1), err));
    for (TallyFigure figure = 0; figure < TALLY_FIGURES; figure++) {
        for (size_t i = 0; i < field->count; i++)
            values[i] = tally_figure(&field->tallies[i], pool->trials, pool->unit, figure);
        TRY(merge_plan_write(plan, tally_figure_names[figure], field->name, layer, values, err));
    }
    for (size_t i = 0; i < field->count; i++)
        for (size_t k = i * field->quantiles; k < (i + 1) * field->quantiles; k++)
            values[k] = (double)(field->weighed_sums[k] / field->tallies[i].count);
    return merge_plan_write(plan, "quantiles", field->name, layer, values, err);
}

// As in a run, an error of 0 does not count.
static bool meets_target(const Pool *pool, const AttributeList *attributes) {
    double target = attribute_named(attributes, "target_error").number;
    Value names = attribute_named(attributes, "target_fields");
    for (const FieldPool *field = pool->fields.items;
         field < pool->fields.items + pool->fields.count; field++) {
        if (names.type == VALUE_TEXT && !word_among(field->name, names.text))
            continue;
        for (size_t i = 0; i < field->count; i++) {
            double error = tally_standard_error(&field->tallies[i], pool->unit);
            TRY(error > 0 && error <= target);
        }
    }
    return true;
}

bool pool_estimates(Arena *scratch, const MergePlan *plan, size_t layer, AttributeList *attributes,
                    Error *err) {
    Pool pool = {.unit = attribute_named(attributes, "antithetic").count ? 2 : 1,
                 .trials = attribute_named(attributes, "trials").count};
    TRY(open_pool(scratch, plan, layer, &pool, err));
    TRY(runs_visit_layer(plan->runs, layer, add_run, &pool, err));
    for (size_t i = 0; i < pool.fields.count; i++)
        TRY(write_field(scratch, plan, layer, &pool, &pool.fields.items[i], err));
    Value met = {VALUE_COUNT, .count = meets_target(&pool, attributes)};
    return !attribute_named(attributes, "target_met").type ||
           attributes_set(plan->arena, attributes, "target_met", met, err);
}
