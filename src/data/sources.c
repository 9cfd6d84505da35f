#include "data/sources.h"

#include <string.h>

#include "base/files.h"
#include "base/log.h"
#include "base/spelling.h"
#include "config/value.h"
#include "data/near_miss.h"
#include "data/stale_reference.h"

Array *sources_array(const DataSources *sources, const char *name, const Input **input) {
    for (size_t i = 0; i < sources->inputs.count; i++) {
        *input = &sources->inputs.items[i];
        for (size_t k = 0; k < (*input)->arrays.count; k++) {
            Array *array = &(*input)->arrays.items[k];
            if (array->found && strcmp(array->name, name) == 0)
                return array;
        }
    }
    *input = NULL;
    return NULL;
}

static bool refuse_entry_name(const Entry *entry, const Layout *layout, Error *err) {
    Nearest nearest = {.wanted = entry->name};
    for (size_t k = 0; k < layout->fields.count; k++)
        if (!layout->fields.items[k].marks.derived)
            nearest_offer(&nearest, layout->fields.items[k].name);
    refuse(err, entry->origin, "the model's %s has no field '%s'", layout->name, entry->name);
    if (nearest.name)
        error_append(err, "; did you mean '%s'?", nearest.name);
    return false;
}

bool sources_read_entry(Arena *arena, const Entry *entry, Input *input, Error *err) {
    const Field *field = layout_field(input->layout, entry->name);
    if (!field && !(input->model && model_size(input->model, entry->name)))
        return refuse_entry_name(entry, input->layout, err);
    if (field && field->marks.derived)
        return refuse(err, entry->origin, "%s is DERIVED: the model computes it; remove this line",
                      entry->name);
    Array array = {.name = entry->name, .field = field};
    return LIST_PUSH(input->arena, &input->arrays, array, err) &&
           input_read_entry(arena, input, entry, err);
}

static bool is_under_data(const Config *config, const char *name) {
    for (size_t i = 0; i < config->data.count; i++)
        if (strcmp(config->data.items[i].name, name) == 0)
            return true;
    return false;
}

static bool want(const Config *config, Input *input, const char *name, const Field *field,
                 Error *err) {
    return is_under_data(config, name) ||
           LIST_PUSH(input->arena, &input->arrays, ((Array){.name = name, .field = field}), err);
}

// With a DEFAULT for every field, nothing else would show that a file was passed over.
static void warn_if_unused(const Input *input) {
    for (size_t k = 0; k < input->arrays.count; k++)
        if (input->arrays.items[k].found)
            return;
    for (size_t i = 0; i < input->names.count; i++) // [data] may have replaced what it has
        if (input_has_use_for(input, path_name(input->names.items[i])))
            return;
    log_warning(input->named_at, "'%s' is not used, since it names no field of Data%s", input->path,
                input->table ? "; a table needs a header" : "");
}

static bool read_file(const Config *config, const Model *model, Input *input, Error *err) {
    for (size_t k = 0; k < input->layout->fields.count; k++) {
        const Field *field = &input->layout->fields.items[k];
        TRY(field->marks.derived || want(config, input, field->name, field, err));
    }
    for (size_t k = 0; k < model->sizes.count; k++)
        TRY(want(config, input, model->sizes.items[k].name, NULL, err));
    return input_read_file(input, err);
}

// Of two files with one field, only one may have its exact name, and that one wins.
static bool settle_rivals(const DataSources *sources, Input *input, Error *err) {
    for (size_t k = 0; k < input->arrays.count; k++) {
        const Input *other;
        Array *array = &input->arrays.items[k];
        Array *rival = sources_array(sources, array->name, &other);
        if (!array->found || !array->field || !rival)
            continue;
        if (rival->found_loosely == array->found_loosely)
            return refuse(
                err, input->named_at,
                "%s is in both '%s' and '%s'; choose one under [data], as in %s = @FILE:%s",
                array->name, other->path, input->path, array->name, array->name);
        (rival->found_loosely ? rival : array)->found = false;
    }
    return true;
}

// The nearest name in the files that the model has no other use for.
static Nearest nearest_unused(const DataSources *sources, const Model *model, const char *name,
                              const char **path) {
    Nearest nearest = {.wanted = name};
    for (size_t i = 0; i < sources->inputs.count; i++) {
        const Input *input = &sources->inputs.items[i];
        for (size_t k = 0; !input->is_reference && k < input->names.count; k++) {
            const char *candidate = input->names.items[k];
            if (!layout_field(input->layout, candidate) && !model_size(model, candidate))
                nearest_offer(&nearest, candidate);
            if (nearest.name == candidate)
                *path = input->path;
        }
    }
    return nearest;
}

static bool check_has_data(const DataSources *sources, const Config *config, Model *model,
                           const Field *field, Error *err) {
    const Input *input;
    if (field->marks.derived || sources_array(sources, field->name, &input))
        return true;
    if (field->marks.fallback)
        return is_under_data(config, field->name) || near_miss_check(sources, field, err);
    bool may_lack = false;
    TRY(!model->only_predicts || model_reads_only_in_likelihood(model, field, &may_lack, err));
    if (may_lack) {
        model->omits_likelihood = true;
        return LIST_PUSH(model->arena, &model->absent, field->name, err);
    }
    const char *path = NULL;
    Nearest nearest = nearest_unused(sources, model, field->name, &path);
    CellText suggestion = cell_text(&(Cell){.text = nearest.name});
    refuse(err, config_origin(config, "model.data"),
           "no data for %s (%s:%d); give it under [data], or in a file under [model] data",
           field->name, field->origin.file, field->origin.line);
    if (nearest.name)
        error_append(err, "; the nearest name in '%s' is %s", path, suggestion.chars);
    return false;
}

static bool asks_for_default(const Entry *entry, const Layout *layout) {
    const Field *field = layout_field(layout, entry->name);
    return field && field->marks.fallback && strcmp(entry->value, "DEFAULT") == 0;
}

bool sources_find(Arena *arena, const Config *config, Model *model, DataSources *sources,
                  Error *err) {
    const Layout *layout = model_struct(model, "Data");
    for (size_t i = 0; i < config->data.count; i++) {
        const char *name = config->data.items[i].name;
        bool only_divides = config->model.each && strcmp(name, config->model.each) == 0 &&
                            !layout_field(layout, name);
        if (only_divides || asks_for_default(&config->data.items[i], layout))
            continue;
        Input input = {.arena = &sources->scratch, .layout = layout, .model = model};
        TRY(sources_read_entry(arena, &config->data.items[i], &input, err));
        TRY(LIST_PUSH(&sources->scratch, &sources->inputs, input, err));
    }
    for (size_t i = 0; i < config->model.data.count; i++) {
        Input input = {.arena = &sources->scratch,
                       .layout = layout,
                       .model = model,
                       .path = config->model.data.items[i],
                       .named_at = config_origin(config, "model.data")};
        TRY(read_file(config, model, &input, err) && settle_rivals(sources, &input, err));
        warn_if_unused(&input);
        TRY(LIST_PUSH(&sources->scratch, &sources->inputs, input, err));
    }
    TRY(stale_reference_check(sources, config, err));
    for (size_t k = 0; k < layout->fields.count; k++)
        TRY(check_has_data(sources, config, model, &layout->fields.items[k], err));
    return true;
}

static bool list_references(Arena *arena, const EntryList *entries, StringList *paths, Error *err) {
    for (size_t i = 0; i < entries->count; i++) {
        Reference reference;
        if (entry_is_reference(&entries->items[i]))
            TRY(entry_reference(arena, &entries->items[i], &reference, err) &&
                LIST_PUSH(arena, paths, reference.path, err));
    }
    return true;
}

bool data_list_files(Arena *arena, const Config *config, const Model *model, StringList *paths,
                     Error *err) {
    *paths = (StringList){0};
    TRY(LIST_PUSH(arena, paths, config->path, err));
    for (size_t i = 0; i < model->files.count; i++)
        TRY(LIST_PUSH(arena, paths, model->files.items[i].path, err));
    for (size_t i = 0; i < config->model.data.count; i++)
        TRY(LIST_PUSH(arena, paths, config->model.data.items[i], err));
    TRY(!config->model.robot || LIST_PUSH(arena, paths, config->model.robot, err));
    TRY(!config->world.genomes || LIST_PUSH(arena, paths, config->world.genomes, err));
    return list_references(arena, &config->data, paths, err) &&
           list_references(arena, &config->init, paths, err);
}
