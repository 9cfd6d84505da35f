#include "merge/estimates.h"

#include <math.h>
#include <string.h>

#include "base/spelling.h"
#include "merge/attributes.h"
#include "merge/refinements.h"

bool read_figures(const Run *run, const StoredArrayList *group, const char *name, size_t count,
                  double **values, Error *err) {
    const StoredArray *stored = stored_array_named(group, name);
    if (!stored || stored->field.count != count)
        return refuse(err, (Origin){.file = run->path},
                      "a dataset '%s' is missing or has the wrong shape; run it again", name);
    return reader_read_all(stored, values, err);
}

static bool open_pool(Arena *arena, const MergePlan *plan, size_t layer, PooledEstimates *pool,
                      Error *err) {
    for (const Array *array = plan->arrays.items; array != LIST_END(plan->arrays); array++) {
        size_t shape[MAX_RANK];
        PooledField field = {.name = array->name,
                             .count = array_shape_in_layer(array, layer, shape)};
        if (field.count == 0 || strcmp(array->group, tally_figure_names[FIGURE_MEAN]) != 0)
            continue;
        field.is_conditional = pool->importance && pool->missing &&
                               word_among(field.name, pool->missing) &&
                               strcmp(field.name, pool->importance) != 0;
        TRY(NEW(arena, field.tallies, field.count, err));
        TRY(LIST_PUSH(arena, &pool->fields, field, err));
    }
    return true;
}

static TallyFigure figure_count(const PooledEstimates *pool) {
    return pool->importance ? TALLY_FIGURES : PLAIN_FIGURES;
}

// `groups` are those of the figures.
static bool add_field(const PooledEstimates *pool, const PooledField *field, const Run *run,
                      const StoredArrayList *groups, Error *err) {
    size_t trials = attribute_named(&run->attributes, "trials").count;
    TallyFigure count = figure_count(pool);
    double *stored[TALLY_FIGURES];
    for (TallyFigure figure = 0; figure < count; figure++)
        TRY(read_figures(run, &groups[figure], field->name, field->count, &stored[figure], err));
    for (size_t i = 0; i < field->count; i++) {
        double figures[TALLY_FIGURES];
        for (TallyFigure figure = 0; figure < count; figure++)
            figures[figure] = stored[figure][i];
        Tally part = tally_of_figures(figures, count, trials, pool->unit);
        part = field->is_conditional ? tally_as_conditional(part) : part;
        tally_merge(&field->tallies[i], &part, pool->unit);
    }
    return true;
}

static bool add_run(void *context, Run *run, Reader *reader, Arena *scratch, Error *err) {
    (void)scratch;
    const PooledEstimates *pool = context;
    StoredArrayList groups[TALLY_FIGURES];
    for (TallyFigure figure = 0; figure < figure_count(pool); figure++)
        TRY(reader_list_arrays(reader, tally_group(figure, pool->is_refined), 0, &groups[figure],
                               err));
    for (size_t i = 0; i < pool->fields.count; i++)
        TRY(add_field(pool, &pool->fields.items[i], run, groups, err));
    return true;
}

static bool write_field(Arena *arena, const MergePlan *plan, size_t layer,
                        const PooledEstimates *pool, const PooledField *field, Error *err) {
    double *values;
    TRY(NEW(arena, values, field->count, err));
    for (TallyFigure figure = 0; figure < figure_count(pool); figure++) {
        for (size_t i = 0; i < field->count; i++)
            values[i] = tally_figure(&field->tallies[i], pool->trials, pool->unit, figure);
        TRY(merge_plan_write(plan, tally_group(figure, pool->is_refined), field->name, layer,
                             values, err));
    }
    return true;
}

static bool meets_target(const PooledEstimates *pool, const AttributeList *attributes) {
    double target = attribute_named(attributes, "target_error").number;
    Value names = attribute_named(attributes, "target_fields");
    for (const PooledField *field = pool->fields.items; field != LIST_END(pool->fields); field++) {
        if (names.type == VALUE_TEXT && !word_among(field->name, names.text))
            continue;
        for (size_t i = 0; i < field->count; i++)
            TRY((field->errors && field->errors[i] > 0
                     ? field->errors[i]
                     : tally_error_for_target(&field->tallies[i], pool->unit)) <= target);
    }
    return true;
}

static bool set_effective_trials(Arena *arena, const PooledEstimates *pool,
                                 AttributeList *attributes, Error *err) {
    for (size_t i = 0; pool->importance && i < pool->fields.count; i++) {
        const PooledField *field = &pool->fields.items[i];
        Value effective = {VALUE_NUMBER, .number = tally_effective_trials(field->tallies)};
        if (strcmp(field->name, pool->importance) == 0)
            return attributes_set(arena, attributes, "effective_trials", effective, err);
    }
    return true;
}

bool pool_estimates(Arena *scratch, const MergePlan *plan, size_t layer, AttributeList *attributes,
                    PooledEstimates *pool, Error *err) {
    Value importance = attribute_named(attributes, "importance");
    Value missing = attribute_named(attributes, "missing_fields");
    *pool = (PooledEstimates){.unit = attribute_named(attributes, "antithetic").count ? 2 : 1,
                              .trials = attribute_named(attributes, "trials").count,
                              .importance = importance.type == VALUE_TEXT ? importance.text : NULL,
                              .missing = missing.type == VALUE_TEXT ? missing.text : NULL};
    TRY(open_pool(scratch, plan, layer, pool, err));
    pool->is_refined = attribute_named(attributes, "scramblings").type ||
                       attribute_named(attributes, "control_fields").type ||
                       attribute_named(attributes, "differenced_fields").type;
    TRY(runs_visit_layer(plan->runs, layer, add_run, pool, err));
    for (size_t i = 0; i < pool->fields.count; i++)
        TRY(write_field(scratch, plan, layer, pool, &pool->fields.items[i], err));
    TRY(pool_refinements(scratch, plan, layer, pool, err));
    TRY(set_effective_trials(plan->arena, pool, attributes, err));
    Value met = {VALUE_COUNT, .count = meets_target(pool, attributes)};
    return !attribute_named(attributes, "target_met").type ||
           attributes_set(plan->arena, attributes, "target_met", met, err);
}
