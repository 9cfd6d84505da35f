#include "merge/plan.h"

#include <string.h>

#include "base/numbers.h"
#include "base/spelling.h"
#include "stats/tally.h"

static Rule rule_of(const Runs *runs, const char *group, const Field *field) {
    if (word_among(group, "constant_data observed_data"))
        return RULE_DATA;
    if (runs->per_layer == 1)
        return RULE_COPIED;
    const char *first = field->rank > 0 ? field->axes[0].name : "";
    bool is_joined =
        runs->kind == KIND_TRIAL ? strcmp(group, "samples") == 0 : strcmp(first, "chain") == 0;
    return is_joined ? RULE_JOINED : RULE_POOLED;
}

static bool can_pool(const char *group, const char *name) {
    for (TallyFigure figure = 0; figure < TALLY_FIGURES; figure++)
        if (strcmp(group, tally_figure_names[figure]) == 0 ||
            strcmp(group, tally_group(figure, true)) == 0)
            return true;
    return word_among(group, "histogram quantiles covariance " ROUNDING_GROUP) ||
           strcmp(name, "log_marginal_likelihood") == 0;
}

Array *merge_plan_find(const MergePlan *plan, const char *group, const char *name) {
    for (Array *array = plan->arrays.items; array != LIST_END(plan->arrays); array++)
        if (strcmp(array->name, name) == 0 && strcmp(array->group, group) == 0)
            return array;
    return NULL;
}

static bool keep_axis(Arena *arena, const Axis *axis, Axis *kept, Error *err) {
    *kept =
        (Axis){.name = arena_printf(arena, err, "%s", axis->name), .label_kind = axis->label_kind};
    if (!kept->name || !axis->labels)
        return kept->name != NULL;
    const char **labels;
    TRY(NEW(arena, labels, axis->length, err));
    for (size_t i = 0; i < axis->length; i++)
        TRY(labels[i] = arena_printf(arena, err, "%s", axis->labels[i]));
    kept->labels = labels;
    kept->length = axis->length;
    return true;
}

static bool find_dimension(MergePlan *plan, const char *group, const Axis *axis, Dimension **found,
                           Error *err) {
    for (size_t i = 0; i < plan->dimensions.count; i++) {
        *found = plan->dimensions.items[i];
        if (strcmp((*found)->axis.name, axis->name) == 0 && strcmp((*found)->group, group) == 0)
            return true;
    }
    Arena *arena = plan->arena;
    TRY(NEW(arena, *found, 1, err) && NEW(arena, (*found)->lengths, runs_layers(plan->runs), err));
    (*found)->group = group;
    return keep_axis(arena, axis, &(*found)->axis, err) &&
           LIST_PUSH(arena, &plan->dimensions, *found, err);
}

static bool add_array(MergePlan *plan, const char *group, const char *source_group,
                      const Field *field, Rule rule, Error *err) {
    Arena *arena = plan->arena;
    Array array = {.group = arena_printf(arena, err, "%s", group),
                   .source_group = arena_printf(arena, err, "%s", source_group),
                   .name = arena_printf(arena, err, "%s", field->name),
                   .type = field->type,
                   .rank = field->rank,
                   .rule = rule,
                   .varies = rule != RULE_DATA};
    TRY(array.group && array.source_group && array.name);
    for (int k = 0; k < field->rank; k++)
        TRY(find_dimension(plan, array.group, &field->axes[k], &array.dimensions[k], err));
    return LIST_PUSH(arena, &plan->arrays, array, err);
}

static bool has_same_labels(const Axis *known, const Axis *axis) {
    if (!known->labels || !axis->labels)
        return !known->labels && !axis->labels;
    TRY(known->length == axis->length);
    for (size_t i = 0; i < axis->length; i++)
        TRY(strcmp(known->labels[i], axis->labels[i]) == 0);
    return true;
}

static bool is_categorical(const Axis *axis) {
    return axis->labels && axis->label_kind == LABELS_OF_CATEGORY;
}

static bool refuse_axis(const Dimension *dimension, const Run *run, const char *problem,
                        Error *err) {
    return refuse(
        err, (Origin){0}, "cannot merge '%s' and '%s': the axis %s of /%s has other %s in each",
        dimension->last->path, run->path, dimension->axis.name, dimension->group, problem);
}

// Joined chains keep as many draws as the shortest has: a search may stop early.
static bool measure_axis(MergePlan *plan, const Run *run, const Array *array, int k,
                         const Axis *axis, Error *err) {
    Dimension *dimension = array->dimensions[k];
    if (dimension->last == run)
        return true;
    if (!has_same_labels(&dimension->axis, axis)) {
        if (is_categorical(&dimension->axis) || is_categorical(axis))
            return refuse_axis(dimension, run, "labels", err);
        dimension->axis = (Axis){.name = dimension->axis.name};
    }
    size_t *length = &dimension->lengths[run_layer(plan->runs, run)];
    if (*length == 0 || (array->rule == RULE_JOINED && k == 0)) {
        *length += axis->length;
    } else if (*length != axis->length) {
        if (array->rule != RULE_JOINED || strcmp(axis->name, "draw") != 0)
            return refuse_axis(dimension, run, "lengths", err);
        plan->cut_short = axis->length > *length ? run : dimension->last;
        *length = min_size(*length, axis->length);
    }
    dimension->last = run;
    return true;
}

static bool has_same_axes(const Array *array, const Field *field) {
    TRY(array->rank == field->rank);
    for (int k = 0; k < field->rank; k++)
        TRY(strcmp(array->dimensions[k]->axis.name, field->axes[k].name) == 0);
    return array->type == field->type ||
           (scalar_is_real(array->type) && scalar_is_real(field->type));
}

static bool measure_array(MergePlan *plan, const Run *run, const char *group,
                          const char *source_group, const Field *field, Rule rule, Error *err) {
    TRY(merge_plan_find(plan, group, field->name) ||
        add_array(plan, group, source_group, field, rule, err));
    Array *array = merge_plan_find(plan, group, field->name);
    if (!has_same_axes(array, field))
        return refuse(err, (Origin){.file = run->path},
                      "/%s/%s has other axes, or another type, than in the runs before it",
                      source_group, field->name);
    if (field->type == SCALAR_DOUBLE)
        array->type = SCALAR_DOUBLE;
    array->runs++;
    array->has_gaps |= field->marks.missing;
    for (int k = 0; k < field->rank; k++)
        TRY(measure_axis(plan, run, array, k, &field->axes[k], err));
    return true;
}

static bool measure_field(MergePlan *plan, Run *run, const char *group, const Field *field,
                          Error *err) {
    const Runs *runs = plan->runs;
    for (int k = 0; k < field->rank; k++)
        if (!field->axes[k].name)
            return refuse(err, (Origin){.file = run->path},
                          "/%s/%s has an axis without a name, so simrun did not write it", group,
                          field->name);
    Rule rule = rule_of(runs, group, field);
    if (rule == RULE_POOLED && !can_pool(group, field->name))
        return refuse(err, (Origin){.file = run->path},
                      "this simrun does not know how to pool /%s/%s", group, field->name);
    if (word_among(group, "posterior " PRIOR_GROUP) && field->rank > 0)
        run->chains = field->axes[0].length;
    if (rule == RULE_POOLED && strcmp(group, "quantiles") == 0)
        TRY(measure_array(plan, run, "quantile_error", group, field, rule, err));
    if (!runs_lie_side_by_side(runs) || strcmp(group, "best") != 0)
        return measure_array(plan, run, group, group, field, rule, err);
    return measure_array(plan, run, group, group, field, RULE_WINNER, err) &&
           measure_array(plan, run, BEST_OF_RUN, group, field, RULE_COPIED, err);
}

static bool has_group(const StringList *groups, const char *name) {
    for (size_t i = 0; i < groups->count; i++)
        if (strcmp(groups->items[i], name) == 0)
            return true;
    return false;
}

static bool look_for_sketch(void *context, Run *run, Reader *reader, Arena *scratch, Error *err) {
    (void)scratch;
    MergePlan *plan = context;
    StringList groups;
    TRY(reader_list_groups(reader, &groups, err));
    if (!plan->unsketched && has_group(&groups, "quantiles") && !has_group(&groups, "sketch"))
        plan->unsketched = run;
    return true;
}

// The course of one run's estimates says nothing of the pool's, and a merge is not merged again.
// Each seed has a ladder of its own.
static bool is_left_out(const MergePlan *plan, const char *group) {
    return word_among(group, "running_mean running_standard_error sketch") ||
           (plan->runs->per_layer > 1 && strcmp(group, "tempering") == 0) ||
           (plan->unsketched && strcmp(group, "quantiles") == 0);
}

static bool measure_run(void *plan, Run *run, Reader *reader, Arena *scratch, Error *err) {
    (void)scratch;
    StringList groups;
    TRY(reader_list_groups(reader, &groups, err));
    for (size_t i = 0; i < groups.count; i++) {
        if (is_left_out(plan, groups.items[i]))
            continue;
        StoredArrayList arrays;
        TRY(reader_list_arrays(reader, groups.items[i], 0, &arrays, err));
        for (size_t k = 0; k < arrays.count; k++)
            TRY(measure_field(plan, run, groups.items[i], &arrays.items[k].field, err));
    }
    return true;
}

size_t array_shape_in_layer(const Array *array, size_t layer, size_t *shape) {
    size_t count = 1;
    for (int k = 0; k < array->rank; k++)
        count *= shape[k] = array->dimensions[k]->lengths[layer];
    return count;
}

static bool is_ragged(const MergePlan *plan, const Dimension *dimension) {
    for (size_t layer = 0; layer < runs_layers(plan->runs); layer++)
        if (runs_in_layer(plan->runs, layer) > 0 &&
            dimension->lengths[layer] != dimension->axis.length)
            return true;
    return false;
}

static bool is_padded(const MergePlan *plan, const Array *array) {
    for (int k = 0; k < array->rank; k++)
        if (is_ragged(plan, array->dimensions[k]))
            return true;
    return array->runs < plan->runs->count;
}

bool merge_plan(Arena *arena, Runs *runs, MergePlan *plan, Error *err) {
    *plan = (MergePlan){.arena = arena, .runs = runs};
    if (runs->kind == KIND_TRIAL && runs->per_layer > 1)
        TRY(runs_visit(runs->items, runs->count, look_for_sketch, plan, err));
    TRY(runs_visit(runs->items, runs->count, measure_run, plan, err));
    for (size_t i = 0; i < plan->dimensions.count; i++) {
        Dimension *dimension = plan->dimensions.items[i];
        for (size_t layer = 0; layer < runs_layers(runs); layer++)
            dimension->axis.length = max_size(dimension->axis.length, dimension->lengths[layer]);
    }
    for (size_t i = 0; i < plan->arrays.count; i++)
        plan->arrays.items[i].varies |= is_padded(plan, &plan->arrays.items[i]);
    return true;
}

static int depth_of(const Runs *runs, const Array *array) {
    if (!array->varies)
        return 0;
    return array->rule == RULE_DATA || array->rule == RULE_WINNER ? runs->grid.rank - 1
                                                                  : runs->stack.rank;
}

double merge_plan_bytes(const MergePlan *plan) {
    double total = 0;
    for (const Array *array = plan->arrays.items; array != LIST_END(plan->arrays); array++) {
        double bytes = (double)scalar_size(array->type);
        for (int k = 0; k < depth_of(plan->runs, array); k++)
            bytes *= (double)plan->runs->grid.axes[k].length;
        for (int k = 0; k < array->rank; k++)
            bytes *= (double)array->dimensions[k]->axis.length;
        total += bytes;
    }
    return total;
}

static bool declare_array(const MergePlan *plan, Array *array, Result *result, Error *err) {
    const Stack *stack = &plan->runs->stack;
    Field field = {.name = array->name, .type = array->type, .rank = array->rank};
    field.marks.missing = array->has_gaps;
    for (int k = 0; k < array->rank; k++)
        field.axes[k] = array->dimensions[k]->axis;
    for (int k = 0; k < stack->rank; k++)
        if (strcmp(stack->axes[k].name, array->name) == 0)
            return refuse(err, (Origin){0},
                          "the field '%s' has the name of the axis for %s; rename it", array->name,
                          stack->axes[k].key);
    Padding padding = array->varies && runs_leave_holes(plan->runs) ? PADDING_HOLES
                      : is_padded(plan, array)                      ? PADDING_SHAPES
                                                                    : PADDING_NONE;
    return stacked_add(result, array->group, stack, depth_of(plan->runs, array), &field, padding,
                       &array->stored, err);
}

static bool put_lengths(const MergePlan *plan, const Dimension *dimension, Result *result,
                        Error *err) {
    size_t layers = runs_layers(plan->runs);
    const char *name =
        arena_printf(plan->arena, err, PADDED_LENGTH, dimension->group, dimension->axis.name);
    Value *lengths;
    TRY(name && NEW(plan->arena, lengths, layers, err));
    for (size_t layer = 0; layer < layers; layer++)
        lengths[layer] = (Value){VALUE_COUNT, .count = dimension->lengths[layer]};
    return stacked_put_table(result, STACK_GROUP, &plan->runs->stack, name, lengths, err);
}

bool merge_plan_declare(MergePlan *plan, Result *result, Error *err) {
    for (size_t i = 0; i < plan->arrays.count; i++)
        TRY(declare_array(plan, &plan->arrays.items[i], result, err));
    for (size_t i = 0; i < plan->dimensions.count; i++)
        TRY(!is_ragged(plan, plan->dimensions.items[i]) ||
            put_lengths(plan, plan->dimensions.items[i], result, err));
    return true;
}

bool merge_plan_write(const MergePlan *plan, const char *group, const char *name, size_t layer,
                      const double *values, Error *err) {
    const Array *array = merge_plan_find(plan, group, name);
    size_t shape[MAX_RANK];
    return !array || array_shape_in_layer(array, layer, shape) == 0 ||
           stacked_write(array->stored, layer, shape, values, err);
}
