#include "data/input.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/spelling.h"
#include "config/value.h"
#include "data/format.h"

static bool check_is_file(const Input *input, Error *err) {
    struct stat status;
    if (stat(input->path, &status) != 0)
        return refuse(err, input->named_at, "cannot read '%s': %s", input->path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        return refuse(err, input->named_at, "cannot read '%s': it is %s, not a file", input->path,
                      S_ISDIR(status.st_mode) ? "a folder" : "a pipe or device");
    return true;
}

bool input_read_file(Input *input, Error *err) {
    static bool (*const readers[])(Input *, Error *) = {[FORMAT_CSV] = csv_read,
                                                        [FORMAT_JSON] = json_read_file,
                                                        [FORMAT_HDF5] = hdf5_read,
                                                        [FORMAT_NPY] = npy_read};
    Format format;
    TRY(check_is_file(input, err) && format_of(input, &format, err) && readers[format](input, err));
    for (size_t k = 0; k < input->arrays.count; k++) {
        const Array *array = &input->arrays.items[k];
        if (array->found && array->count == 0 && array->field && array->field->count > 0)
            return refuse(err, array->origin, "%s has no values", array->name);
    }
    return true;
}

bool input_read_entry(Arena *arena, Input *input, const Entry *entry, Error *err) {
    input->named_at = entry->origin;
    input->is_reference = true;
    if (!entry_is_reference(entry))
        return list_read(input, entry, err);
    Reference reference;
    TRY(entry_reference(arena, entry, &reference, err));
    input->path = reference.path;
    input->arrays.items[0].part = reference.part;
    return input_read_file(input, err);
}

bool input_scan(const Input *input, CellVisitor *visit, void *context, Error *err) {
    if (input->table)
        return csv_scan(input, visit, context, err);
    for (size_t k = 0; k < input->arrays.count; k++) {
        const Array *array = &input->arrays.items[k];
        for (size_t i = 0; array->found && i < array->count; i++) {
            Cell cell = {array->texts ? array->texts[i] : NULL,
                         array->numbers ? array->numbers[i] : 0,
                         {.file = array->origin.file,
                          .line = array->lines ? array->lines[i] : array->origin.line},
                         .is_quoted = array->is_all_text};
            TRY(visit(context, array, i, &cell, err));
        }
    }
    return true;
}

bool input_has_use_for(const Input *input, const char *name) {
    for (size_t k = 0; k < input->layout->fields.count; k++)
        if (compare_loosely(name, input->layout->fields.items[k].name) == 0)
            return true;
    return input->model && model_size(input->model, name);
}

bool input_refuse_name(const Input *input, const char *name, Error *err) {
    Nearest nearest = {.wanted = name};
    for (size_t i = 0; i < input->names.count; i++)
        nearest_offer(&nearest, input->names.items[i]);
    refuse(err, input->named_at, "'%s' has nothing named '%.60s'", input->path, name);
    if (nearest.name)
        error_append(err, "; did you mean %s?", cell_text(&(Cell){.text = nearest.name}).chars);
    return false;
}

bool array_count_values(Array *array, Error *err) {
    array->count = 1;
    for (int k = 0; k < array->rank; k++)
        if (__builtin_mul_overflow(array->count, array->shape[k], &array->count) ||
            array->count > MAX_VALUES || array->shape[k] > MAX_VALUES)
            return refuse(err, array->origin, "%s has more values than the limit of %d",
                          array->name, MAX_VALUES);
    return true;
}
