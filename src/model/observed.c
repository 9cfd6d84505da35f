// What a posterior model observes, and what the data call its coefficients.
#include <string.h>

#include "base/spelling.h"
#include "model/reading.h"

const Size *model_observed_size(const Model *model) {
    return model->reading->count ? sizes_lone_size(model, model->reading->count) : NULL;
}

bool model_observes(const Model *model, const Field *field) {
    const Layout *predicted = model_struct(model, "Predicted");
    return !field->is_absent &&
           (field->marks.observed || (predicted && layout_field(predicted, field->name)));
}

typedef struct {
    const Model *model;
    const Member *member; // of Data
    Map visited;
    bool is_read;
} Search;

static void search_function(Search *search, const Function *function) {
    if (function->kind != FUNCTION_AUTHOR || map_find(search->visited, function))
        return;
    map_set(&search->visited, function, function);
    EACH (Expression, node, every_node(function->body)) {
        search->is_read |= node->member == search->member;
        if (node->callee)
            search_function(search, node->callee);
    }
}

static void search_hooks(void *context) {
    Search *search = context;
    EACH_ITEM (Function, function, unit_of(search->model)->parsed.tree.functions)
        if (word_among(function->name, "prepare derive log_prior predict"))
            search_function(search, function);
}

bool model_reads_only_in_likelihood(const Model *model, const Field *field, bool *is_so,
                                    Error *err) {
    Search search = {model, .member = unit_symbol(unit_of(model), "Data")->type->members.items};
    size_t length = strcspn(field->access, ".[");
    while (strncmp(search.member->name, field->access, length) != 0 || search.member->name[length])
        search.member++;
    TRY(unit_run(unit_of(model), false, search_hooks, &search, err));
    *is_so = !search.is_read;
    return true;
}

static ColumnNames *find_columns(const Model *model, const Size *size) {
    for (size_t i = 0; i < model->reading->columns.count; i++)
        if (strcmp(model->reading->columns.items[i].size, size->name) == 0)
            return &model->reading->columns.items[i];
    return NULL;
}

bool model_name_columns(Model *model, const Axis *axis, StringList names, Error *err) {
    const Size *size = sizes_lone_size(model, axis->expression);
    if (!size)
        return true;
    ColumnNames *known = find_columns(model, size);
    if (!known)
        return LIST_PUSH(model->arena, &model->reading->columns, ((ColumnNames){size->name, names}),
                         err);
    for (size_t i = 0; i < known->names.count; i++)
        if (names.count != known->names.count || strcmp(names.items[i], known->names.items[i]) != 0)
            known->names.count = 0;
    return true;
}

const char *const *column_names_of(const Model *model, const Size *size) {
    const ColumnNames *known = find_columns(model, size);
    return known && size->value && known->names.count == size->value ? known->names.items : NULL;
}
