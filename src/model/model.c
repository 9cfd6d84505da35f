#include "model/model.h"

#include <string.h>

#include "model/evaluate.h"
#include "model/reading.h"

const Layout *model_struct(const Model *model, const char *name) {
    for (size_t i = 0; i < model->structs.count; i++)
        if (strcmp(model->structs.items[i].name, name) == 0)
            return &model->structs.items[i];
    return NULL;
}

const Function *model_function(const Model *model, const char *name) {
    for (size_t i = 0; i < model->functions.count; i++)
        if (strcmp(model->functions.items[i].name, name) == 0)
            return &model->functions.items[i];
    return NULL;
}

static bool run_pass(Model *model, Error *err) {
    TRY(preprocess(model, err));
    TRY(parse_model(model, err));
    TRY(check_calls(model, err));
    TRY(sizes_collect(model, err));
    TRY(sizes_settle(model, err));
    TRY(fields_describe(model, err));
    return hooks_check(model, err);
}

static bool start_reading(Arena *arena, const Config *config, Model *model, Error *err) {
    *model = (Model){.arena = arena,
                     .real = config->device.precision == PRECISION_DOUBLE ? SCALAR_DOUBLE
                                                                          : SCALAR_FLOAT};
    TRY(NEW(arena, model->reading, 1, err));
    TRY(include_file(model, config->model.file, config_origin(config, "model.file"), err));
    for (size_t i = 0; i < config->sizes.count; i++)
        TRY(sizes_configure(model, &config->sizes.items[i], err));
    return true;
}

bool model_find_kind(Arena *arena, const Config *config, Kind *kind, Error *err) {
    Model model;
    TRY(start_reading(arena, config, &model, err) && preprocess(&model, err));
    *kind = model.kind;
    return true;
}

bool model_read(Arena *arena, const Config *config, Model *model, Error *err) {
    TRY(start_reading(arena, config, model, err));
    if (!run_pass(model, err)) {
        // An #error that was put off is the likelier cause.
        if (model->reading->preprocessed.has_held_error)
            *err = model->reading->preprocessed.held_error;
        return false;
    }
    for (size_t i = 0; i < config->sizes.count; i++)
        TRY(sizes_check_used(model, &config->sizes.items[i], err));
    return config_check_kind(config, kind_rules(model->kind)->name, err);
}

static bool same_source(const Field *a, const Field *b) {
    TRY(strcmp(a->name, b->name) == 0 && a->type == b->type && a->rank == b->rank);
    TRY(a->marks.derived == b->marks.derived && !a->marks.category == !b->marks.category &&
        !a->marks.fallback.count == !b->marks.fallback.count);
    for (int k = 0; k < a->rank && !a->marks.derived; k++)
        TRY(tokens_equal(a->axes[k].expression, b->axes[k].expression));
    return true;
}

// The data was matched to the first pass's fields, so the final pass must have the same.
static bool check_same_data(const Layout *first, const Layout *final, Error *err) {
    size_t i = 0;
    while (i < first->fields.count && i < final->fields.count &&
           same_source(&first->fields.items[i], &final->fields.items[i]))
        i++;
    if (i == first->fields.count && i == final->fields.count)
        return true;
    const Field *field = &(i < final->fields.count ? final : first)->fields.items[i];
    return refuse(err, field->origin,
                  "'%s' depends through #if on a size that the data sets; set that size under "
                  "[sizes], so that Data is known before the data is read",
                  field->name);
}

bool model_resolve(Model *model, Error *err) {
    Reading *reading = model->reading;
    Layout first_data = *model_struct(model, "Data");
    TRY(sizes_solve(model, true, err));
    reading->final = true;
    TRY(run_pass(model, err));
    TRY(check_same_data(&first_data, model_struct(model, "Data"), err));
    CountRule count = kind_rules(model->kind)->count;
    model->count = !count.needed_by;
    return !reading->count.count || evaluate_count(model, reading->count, !count.needed_by,
                                                   "the value of", count.name, &model->count, err);
}

TokenRangeList model_library_texts(const Model *model) {
    return model->reading->library.texts;
}
