// Hands a model and its data to the passes that look for slips.
#include <math.h>

#include "base/parse.h"
#include "lang/library.h"
#include "model/reading.h"
#include "passes/bounds/bounds.h"
#include "passes/subject.h"

// Numbers have an order of their own, and two labels can be coded only two ways, which agree but
// for a sign.
static bool lacks_order(const Layout *data, const Size *size) {
    enum { FEWEST = 3 };
    bool has_text = false;
    for (size_t i = 0; size->labels && i < size->value; i++) {
        double number;
        has_text |= !parse_number(size->labels[i], &number) || isnan(number);
    }
    for (const Field *field = data->fields.items; field != LIST_END(data->fields); field++)
        if (field->marks.category && strcmp(field->marks.category, size->name) == 0)
            TRY(!field->marks.order.count && !field->marks.is_sorted);
    return has_text && size->value >= FEWEST;
}

bool model_check(Model *model, const void *data, Error *err) {
    Subject *subject = model->subject;
    subject->has_moving_reals = model->has_derivatives;
    for (const Size *size = model->sizes.items; size != LIST_END(model->sizes); size++)
        if (lacks_order(model_struct(model, "Data"), size))
            TRY(LIST_PUSH(model->arena, &subject->unordered,
                          ((Unordered){size->name, size->labels, size->value}), err));
    StringList hooks = {0};
    EACH_ITEM (Function, function, subject->tree->functions)
        if (kind_hook(model->kind, function->name) || is_reserved(function->name))
            TRY(LIST_PUSH(model->arena, &hooks, function->name, err));
    return add_checks(subject, hooks, data, err);
}

bool model_check_sets(Model *model, const void *data, size_t sets, Error *err) {
    model->subject->data_sets = sets;
    return model_check(model, data, err);
}

size_t model_check_count(const Model *model) {
    return model->subject->checks.count;
}

size_t model_tested_draws(const Model *model) {
    size_t count = 0;
    for (size_t i = 0; i < model->subject->draws.count; i++)
        count += model->subject->draws.items[i].is_tested;
    return count;
}

bool model_advance_tests_draws(const Model *model) {
    return model->subject->advance_tests_draws;
}

Origin model_check_origin(const Model *model, size_t check) {
    return model->subject->checks.items[check].origin;
}
