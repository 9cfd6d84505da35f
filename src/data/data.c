#include "data/data.h"

#include <math.h>
#include <string.h>

#include "base/parse.h"
#include "data/bounds.h"
#include "data/rounding.h"
#include "data/shape.h"
#include "data/sources.h"

// What the data says about sizes

typedef struct {
    Arena *arena;
    DataSources *sources;
    Model *model;
} Evidence;

static Labels *labels_of(const DataSources *sources, const Field *field) {
    for (size_t i = 0; field->marks.category && i < sources->labels.count; i++)
        if (strcmp(sources->labels.items[i].size, field->marks.category) == 0)
            return &sources->labels.items[i];
    return NULL;
}

static bool lacks_label(const Field *field, const Cell *cell) {
    return field->marks.category && field->marks.missing && label_is_missing(cell);
}

static bool offer_scalar(const Evidence *evidence, const Array *array, const Cell *cell,
                         Error *err) {
    uint64_t value;
    if (!parse_count(cell->text ? cell->text : number_text(cell->number).chars, &value) ||
        value > MAX_VALUES)
        return refuse(err, cell->origin,
                      "%s is %s, but a size is a whole number from 0 to %d, with no thousands "
                      "separator",
                      array->name, cell_text(cell).chars, MAX_VALUES);
    Size size = {.name = array->name,
                 .known = true,
                 .value = (size_t)value,
                 .reason = "its value in the data",
                 .origin = cell->origin};
    return model_offer_size(evidence->model, size, err);
}

static bool take_evidence(void *context, const Array *array, size_t index, const Cell *cell,
                          Error *err) {
    (void)index;
    const Evidence *evidence = context;
    if (!array->field)
        return offer_scalar(evidence, array, cell, err);
    Labels *labels = labels_of(evidence->sources, array->field);
    return !labels || lacks_label(array->field, cell) || labels_add(labels, cell, array->name, err);
}

// Any field of the size may state the order for all of them.
static bool take_order(const Evidence *evidence, Labels *labels, Error *err) {
    const Layout *data = model_struct(evidence->model, "Data");
    for (const Field *field = data->fields.items; field != LIST_END(data->fields); field++)
        if (field->marks.category && strcmp(field->marks.category, labels->size) == 0)
            TRY(labels_take_order(labels, field, err));
    const Size *fitted = model_offered_size(evidence->model, labels->size);
    return !fitted || !fitted->labels || labels_take_coding(labels, fitted, err);
}

static const char *bare_name(Arena *arena, const char *name, size_t length, Error *err) {
    for (; length && strchr(" \"'", *name); length--)
        name++;
    while (length && strchr(" \"'", name[length - 1]))
        length--;
    return arena_strndup(arena, name, length, err);
}

// As in @table.csv:age,height. Outside a table, a lone name is that of a whole matrix.
static bool offer_column_names(const Evidence *evidence, const Input *input, const Array *array,
                               Error *err) {
    const char *rest = array->part;
    if (evidence->model->kind != KIND_POSTERIOR || array->field->rank != 2 || !rest ||
        strchr(rest, '=') || (!input->table && !strchr(rest, ',')))
        return true;
    StringList names = {0};
    do {
        size_t length = strcspn(rest, ",");
        const char *name = bare_name(evidence->arena, rest, length, err);
        TRY(name);
        for (size_t i = 0; i < names.count; i++)
            if (strcmp(names.items[i], name) == 0)
                return true;
        TRY(LIST_PUSH(evidence->arena, &names, name, err));
        rest += length;
    } while (*rest++);
    return model_name_columns(evidence->model, &array->field->axes[1], names, err);
}

// Only sizes and categories need their cells read now.
static bool offer_input(Evidence *evidence, const Input *input, Error *err) {
    DataSources *sources = evidence->sources;
    bool needs_cells = false;
    for (Array *array = input->arrays.items; array != LIST_END(input->arrays); array++) {
        const Field *field = array->field;
        needs_cells |= array->found && (!field || field->marks.category);
        if (array->found && !field && array->count != 1)
            return refuse(err, array->origin, "%s is a size, but it has %zu values", array->name,
                          array->count);
        if (!array->found || !field)
            continue;
        TRY(shape_fit_rank(array, err) &&
            shape_offer(evidence->arena, array, evidence->model, err));
        TRY(offer_column_names(evidence, input, array, err));
        if (field->marks.category && !labels_of(sources, field))
            TRY(LIST_PUSH(&sources->scratch, &sources->labels,
                          ((Labels){.size = field->marks.category,
                                    .origin = array->origin,
                                    .field = field->name}),
                          err));
        if (field->marks.category)
            TRY(take_order(evidence, labels_of(sources, field), err));
    }
    return !needs_cells || input_scan(input, take_evidence, evidence, err);
}

static bool offer_labels(const Evidence *evidence, Labels *labels, Error *err) {
    StringList sorted = {0};
    TRY(labels_sort(evidence->arena, labels, &sorted, err));
    Size size = {.name = labels->size,
                 .known = true,
                 .value = sorted.count,
                 .labels = sorted.items,
                 .reason = arena_printf(evidence->arena, err, "the number of labels %s %s",
                                        labels->order.count ? "listed for" : "in", labels->field),
                 .origin = labels->origin};
    return size.reason && model_offer_size(evidence->model, size, err);
}

static bool solve_one_list(const Evidence *evidence, bool with_defaults, bool *solved, Error *err) {
    for (size_t i = 0; !*solved && i < evidence->sources->inputs.count; i++) {
        const Input *input = &evidence->sources->inputs.items[i];
        Array *array = input->arrays.items;
        if (!input->is_reference || !array->field || array->shape_kind != SHAPE_FLAT)
            continue;
        TRY(shape_solve(evidence->arena, array, evidence->model, with_defaults, err));
        *solved = array->shape_kind != SHAPE_FLAT;
    }
    return true;
}

// Solving one flat list may give the size that another waits for. Defaults are the last resort.
static bool solve_flat_lists(const Evidence *evidence, Error *err) {
    for (bool solved = true; solved;) {
        solved = false;
        TRY(solve_one_list(evidence, false, &solved, err) &&
            solve_one_list(evidence, true, &solved, err));
    }
    return true;
}

static bool offer_sizes(Evidence *evidence, Error *err) {
    const DataSources *sources = evidence->sources;
    for (size_t i = 0; i < sources->inputs.count; i++)
        TRY(offer_input(evidence, &sources->inputs.items[i], err));
    for (size_t i = 0; i < sources->labels.count; i++)
        TRY(offer_labels(evidence, &sources->labels.items[i], err));
    return solve_flat_lists(evidence, err);
}

bool data_open(Arena *arena, const Config *config, Model *model, DataSources **sources,
               Error *err) {
    TRY(NEW(arena, *sources, 1, err));
    if (sources_find(arena, config, model, *sources, err) &&
        offer_sizes(&(Evidence){arena, *sources, model}, err))
        return true;
    data_close(*sources);
    return false;
}

void data_close(DataSources *sources) {
    if (!sources)
        return;
    for (size_t i = 0; i < sources->labels.count; i++)
        labels_free(&sources->labels.items[i]);
    arena_free(&sources->scratch);
    *sources = (DataSources){0};
}

// Binding

typedef struct {
    const DataSources *sources;
    void *bytes;
    const Layout *layout;
    Rounding *roundings; // one for each field, or NULL
    float *residuals;    // or NULL
} Target;

static bool store_number(const Target *target, const Field *field, size_t index, Cell cell,
                         Error *err) {
    double exact;
    bool is_rounded = target->roundings && field->type == SCALAR_FLOAT &&
                      cell_number(&cell, &exact) && isfinite((float)exact);
    if (is_rounded) {
        rounding_add(&target->roundings[field - target->layout->fields.items], exact);
        cell = (Cell){.number = exact, .origin = cell.origin}; // not to be parsed again
    }
    if (is_rounded && target->residuals && exact != (float)exact)
        target->residuals[field_offset(field, index) / sizeof(float)] =
            (float)(exact - (float)exact);
    return cell_store(&cell, field, index, target->bytes, err);
}

static bool store(void *context, const Array *array, size_t index, const Cell *cell, Error *err) {
    const Target *target = context;
    if (!array->field)
        return true;
    Cell value = *cell;
    const Labels *labels = labels_of(target->sources, array->field);
    if (lacks_label(array->field, cell))
        value = (Cell){.number = NAN, .origin = cell->origin};
    else
        TRY(!labels || labels_encode(labels, &value, err));
    return store_number(target, array->field, index, value, err);
}

static bool fill(const Cell *cell, const Field *field, void *bytes, Error *err) {
    for (size_t i = 0; i < field->count; i++)
        TRY(cell_store(cell, field, i, bytes, err));
    return true;
}

static bool bind_input(const Input *input, Target *target, Error *err) {
    for (size_t k = 0; k < input->arrays.count; k++) {
        Array *array = &input->arrays.items[k];
        array->field = layout_field(target->layout, array->name); // resolving has moved it
        TRY(!array->found || !array->field || shape_check(array, err));
    }
    return input_scan(input, store, target, err);
}

static bool bind_default(const Model *model, const Field *field, Target *target, Error *err) {
    Cell cell = {.origin = field->origin};
    TRY(model_evaluate(model, field->marks.fallback, target->bytes, &cell.number, err));
    for (size_t i = 0; i < field->count; i++)
        TRY(store_number(target, field, i, cell, err));
    return true;
}

bool data_bind(DataSources *sources, const Model *model, void *data, ExactData *exact, Error *err) {
    const Layout *layout = model_struct(model, "Data");
    const Input *input;
    Target target = {sources, data, layout, NULL, exact ? exact->residuals : NULL};
    TRY(NEW(&sources->scratch, target.roundings, layout->fields.count, err));
    for (size_t i = 0; i < sources->inputs.count; i++)
        TRY(bind_input(&sources->inputs.items[i], &target, err));
    for (size_t k = 0; k < layout->fields.count; k++) {
        const Field *field = &layout->fields.items[k];
        if (field->marks.fallback && !sources_array(sources, field->name, &input))
            TRY(bind_default(model, field, &target, err));
    }
    for (size_t k = 0; k < layout->fields.count; k++) {
        const Field *field = &layout->fields.items[k];
        sources_array(sources, field->name, &input);
        if (exact)
            TRY(rounding_describe(model->arena, &target.roundings[k], field, &exact->loss, err));
        else
            rounding_warn(&target.roundings[k], field);
        TRY(field->marks.derived || field->is_absent ||
            bounds_check(model, field, data, input, err));
    }
    return true;
}

bool data_check_derived(const Model *model, const void *data, Error *err) {
    const Layout *layout = model_struct(model, "Data");
    for (size_t k = 0; k < layout->fields.count; k++)
        if (layout->fields.items[k].marks.derived)
            TRY(bounds_check(model, &layout->fields.items[k], data, NULL, err));
    return true;
}

static bool store_everywhere(void *bytes, const Array *array, size_t index, const Cell *cell,
                             Error *err) {
    (void)index;
    return fill(cell, array->field, bytes, err);
}

static bool bind_entry(Arena *arena, const Entry *entry, const Layout *layout, void *bytes,
                       Error *err) {
    static const DataSources no_labels;
    Input input = {.arena = arena, .layout = layout};
    TRY(sources_read_entry(arena, entry, &input, err));
    if (input.arrays.items[0].count == 1)
        return input_scan(&input, store_everywhere, bytes, err);
    return shape_fit_rank(&input.arrays.items[0], err) &&
           bind_input(&input, &(Target){&no_labels, bytes, layout, NULL, NULL}, err);
}

bool data_bind_entries(Arena *arena, const EntryList *entries, const Layout *layout, void *bytes,
                       const Entry **given, Error *err) {
    for (size_t i = 0; i < entries->count; i++) {
        const Entry *entry = &entries->items[i];
        TRY(bind_entry(arena, entry, layout, bytes, err));
        given[layout_field(layout, entry->name) - layout->fields.items] = entry;
    }
    return true;
}
