#include "data/stale_reference.h"

#include <string.h>

#include "base/files.h"
#include "base/log.h"
#include "config/value.h"

static bool list_names(const Input *input, const Array *array, StringList *names, Error *err) {
    return value_split(input->arena, array->part ? array->part : array->name, input->named_at,
                       names, err);
}

static bool is_among(const char *name, const StringList *names) {
    for (size_t i = 0; i < names->count; i++)
        if (compare_loosely(path_name(name), path_name(names->items[i])) == 0)
            return true;
    return false;
}

static bool are_among(const StringList *wanted, const StringList *names) {
    for (size_t i = 0; i < wanted->count; i++)
        if (!is_among(wanted->items[i], names))
            return false;
    return true;
}

static bool is_model_data(const Config *config, const char *path) {
    for (size_t i = 0; i < config->model.data.count; i++)
        if (is_same_file(config->model.data.items[i], path))
            return true;
    return false;
}

// A file whose arrays all run along other axes is a table of something else.
static bool may_hold(const Input *file, const Field *field) {
    bool has_other_rows = false;
    for (size_t k = 0; k < file->arrays.count; k++) {
        const Array *array = &file->arrays.items[k];
        if (!array->found || !array->field || array->field->rank == 0)
            continue;
        if (strcmp(array->field->axes[0].name, field->axes[0].name) == 0)
            return true;
        has_other_rows = true;
    }
    return !has_other_rows;
}

static bool list_names_read(const DataSources *sources, const char *path, StringList *names,
                            Error *err) {
    for (const Input *input = sources->inputs.items; input != LIST_END(sources->inputs); input++) {
        if (!input->path || !is_same_file(input->path, path))
            continue;
        for (size_t k = 0; k < input->arrays.count; k++)
            TRY(!input->arrays.items[k].found ||
                list_names(input, &input->arrays.items[k], names, err));
    }
    return true;
}

// The file under [model] data that has what the reference names, and leaves it unread, or NULL.
static bool find_successor(const DataSources *sources, const Input *reference,
                           const Input **successor, Error *err) {
    const Array *array = &reference->arrays.items[0];
    StringList wanted = {0};
    *successor = NULL;
    TRY(list_names(reference, array, &wanted, err));
    for (const Input *file = sources->inputs.items; file != LIST_END(sources->inputs); file++) {
        if (file->is_reference || !are_among(&wanted, &file->names) ||
            !may_hold(file, array->field))
            continue;
        StringList read = {0};
        TRY(list_names_read(sources, file->path, &read, err));
        if (!are_among(&wanted, &read))
            *successor = file;
    }
    return true;
}

static bool check_reference(const DataSources *sources, const Config *config,
                            const Input *reference, Error *err) {
    const Array *array = &reference->arrays.items[0];
    const char *key = arena_printf(reference->arena, err, "data.%s", array->name);
    const Input *successor = NULL;
    TRY(key &&
        (config_is_overridden(config, key) || find_successor(sources, reference, &successor, err)));
    if (!successor)
        return true;
    const char *part = array->part ? array->part : array->name;
    const char *message = arena_printf(
        reference->arena, err,
        "%s is read from '%s', but the data are in '%s', which has %s too; write %s=@%s:%s on the "
        "command line, or name the other file there if that is meant",
        array->name, reference->path, successor->path, part, key, successor->path, part);
    TRY(message);
    if (reference->model->only_predicts || config_is_overridden(config, "model.data"))
        return refuse(err, reference->named_at, "%s", message);
    log_warning(reference->named_at, "%s", message);
    return true;
}

bool stale_reference_check(const DataSources *sources, const Config *config, Error *err) {
    for (const Input *input = sources->inputs.items; input != LIST_END(sources->inputs); input++) {
        if (!input->is_reference || !input->path || is_model_data(config, input->path))
            continue;
        const Field *field = input->arrays.items[0].field;
        TRY(!field || field->rank == 0 || check_reference(sources, config, input, err));
    }
    return true;
}
