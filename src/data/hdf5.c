// Datasets by name, from the root of any HDF5 file or from a result's /constant_data.
#include <hdf5.h>
#include <hdf5_hl.h>
#include <string.h>

#include "base/files.h"
#include "base/numbers.h"
#include "data/netcdf.h"

typedef struct {
    Input *input;
    Error *err;
    hid_t file;
} Reader;

typedef struct {
    const char *path;
    hid_t id, space, type; // each negative until it is open
} Dataset;

bool hdf5_recognises(const char *path) {
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    return H5Fis_hdf5(path) > 0;
}

static bool was_read(const Reader *reader, const Dataset *dataset, int64_t status) {
    return status >= 0 ||
           refuse(reader->err, (Origin){.file = reader->input->path},
                  "cannot read %s; the file is damaged, or needs a compression filter that this "
                  "HDF5 library lacks",
                  dataset->path);
}

static bool take_shape(const Reader *reader, const Dataset *dataset, Array *array) {
    hsize_t lengths[H5S_MAX_RANK];
    hssize_t points = H5Sget_simple_extent_npoints(dataset->space);
    int rank = H5Sget_simple_extent_dims(dataset->space, lengths, NULL);
    TRY(was_read(reader, dataset, points) && was_read(reader, dataset, rank));
    if (!array->field && !reader->input->is_reference && (rank > 0 || points == 0))
        return true; // a coordinate, named like the size of its axis
    array->found = true;
    array->origin = (Origin){.file = reader->input->path};
    if (rank > MAX_RANK)
        return refuse(reader->err, array->origin, "%s has more axes than the limit of %d",
                      dataset->path, MAX_RANK);
    for (array->rank = 0; array->rank < rank; array->rank++)
        array->shape[array->rank] = lengths[array->rank];
    if (points == 0 && rank == 0) // which a null dataspace shows in no other way
        array->rank = 1, array->shape[0] = 0;
    return array_count_values(array, reader->err);
}

// netCDF's char arrays, which are how R's ncdf4 writes text, spell each label along a last axis.
static size_t join_characters(Array *array) {
    if (!array->field || !array->field->marks.category || array->rank != array->field->rank + 1)
        return 1;
    size_t length = array->shape[--array->rank];
    array->count /= length;
    return length;
}

static bool read_fixed_texts(const Reader *reader, const Dataset *dataset, Array *array) {
    Arena *arena = reader->input->arena;
    size_t size = H5Tget_size(dataset->type);
    size = size == 1 ? join_characters(array) : size;
    char *padded = arena_alloc(arena, array->count, size, reader->err);
    char *ended = arena_alloc(arena, array->count, size + 1, reader->err);
    TRY(padded && ended);
    TRY(was_read(reader, dataset,
                 H5Dread(dataset->id, dataset->type, H5S_ALL, H5S_ALL, H5P_DEFAULT, padded)));
    for (size_t i = 0; i < array->count; i++, padded += size, ended += size + 1) {
        size_t length = strnlen(padded, size);
        while (length > 0 && padded[length - 1] == ' ')
            length--;
        array->texts[i] = memcpy(ended, padded, length);
    }
    return true;
}

static bool read_texts(const Reader *reader, const Dataset *dataset, Array *array) {
    Arena *arena = reader->input->arena;
    htri_t is_variable = H5Tis_variable_str(dataset->type);
    TRY(was_read(reader, dataset, is_variable));
    TRY(NEW(arena, array->texts, array->count, reader->err));
    if (!is_variable)
        return read_fixed_texts(reader, dataset, array);
    bool ok = was_read(
        reader, dataset,
        H5Dread(dataset->id, dataset->type, H5S_ALL, H5S_ALL, H5P_DEFAULT, (void *)array->texts));
    for (size_t i = 0; i < array->count; i++) {
        char *owned = (char *)array->texts[i];
        ok = ok && (array->texts[i] = arena_printf(arena, reader->err, "%s", owned ? owned : ""));
        H5free_memory(owned);
    }
    return ok;
}

static bool read_values(const Reader *reader, const Dataset *dataset, Array *array) {
    H5T_class_t class = H5Tget_class(dataset->type);
    array->is_all_text = class == H5T_STRING;
    if (array->is_all_text)
        return read_texts(reader, dataset, array);
    if (class != H5T_INTEGER && class != H5T_FLOAT && class != H5T_ENUM) // h5py's bool is an enum
        return refuse(reader->err, array->origin, "%s holds neither plain numbers nor text",
                      dataset->path);
    TRY(NEW(reader->input->arena, array->numbers, array->count, reader->err));
    return was_read(
        reader, dataset,
        H5Dread(dataset->id, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, array->numbers));
}

static bool read_object(const Reader *reader, Dataset *dataset, Array *array) {
    TRY(was_read(reader, dataset, dataset->id = H5Oopen(reader->file, dataset->path, H5P_DEFAULT)));
    if (H5Iget_type(dataset->id) != H5I_DATASET)
        return true;
    TRY(was_read(reader, dataset, dataset->space = H5Dget_space(dataset->id)));
    TRY(was_read(reader, dataset, dataset->type = H5Dget_type(dataset->id)));
    TRY(take_shape(reader, dataset, array));
    return !array->found || array->count == 0 ||
           (read_values(reader, dataset, array) &&
            netcdf_decode(reader->input->arena,
                          (Attribute){reader->file, dataset->path, NULL, reader->input->path},
                          dataset->type, array, reader->err));
}

// Leaves the array unfound if there is no such dataset.
static bool read_dataset(const Reader *reader, const char *group, const char *name, Array *array) {
    const char *path = arena_printf(reader->input->arena, reader->err, "%s%s", group, name);
    TRY(path);
    if (H5LTpath_valid(reader->file, path, true) <= 0)
        return true;
    Dataset dataset = {path, H5I_INVALID_HID, H5I_INVALID_HID, H5I_INVALID_HID};
    bool ok = read_object(reader, &dataset, array);
    const hid_t handles[] = {dataset.type, dataset.space, dataset.id};
    for (size_t i = 0; i < LENGTH(handles); i++) {
        int status = handles[i] < 0 ? 0 : H5Idec_ref(handles[i]);
        ok = ok && was_read(reader, &dataset, status);
    }
    return ok;
}

// A result stores a category as codes, and their labels in an attribute. Where that is absent, as
// it is in older results, any axis of the category's size has them as its coordinate.
static bool find_labels(const Reader *reader, const char *name, Array *labels) {
    const Input *input = reader->input;
    Attribute stored = {reader->file, "/", NULL, input->path};
    const char *json;
    TRY(stored.name = arena_printf(input->arena, reader->err, LABELS_ATTRIBUTE, path_name(name)));
    TRY(attribute_text(input->arena, stored, &json, reader->err));
    if (json) {
        Input list = {.arena = input->arena,
                      .layout = input->layout,
                      .is_reference = true,
                      .arrays = {labels, 1, 1}};
        return json_read_text(&list, json, (Origin){.file = input->path}, reader->err);
    }
    for (size_t i = 0; i < input->names.count && !labels->texts; i++) {
        *labels = (Array){.name = labels->name, .field = labels->field};
        if (strcmp(path_name(input->names.items[i]), labels->name) == 0)
            TRY(read_dataset(reader, "", input->names.items[i], labels));
    }
    return true;
}

static bool restore_labels(const Reader *reader, const char *name, Array *array) {
    Array labels = {.name = array->field->marks.category, .field = array->field};
    TRY(find_labels(reader, name, &labels));
    if (!labels.texts || !labels.is_all_text || !array->numbers)
        return true;
    TRY(NEW(reader->input->arena, array->texts, array->count, reader->err));
    array->is_all_text = true;
    for (size_t i = 0; i < array->count; i++) {
        double code = array->numbers[i];
        if (!(code >= 0 && code < (double)labels.count))
            return refuse(reader->err, array->origin, "%s has the code %g, but %s has %zu labels",
                          array->name, code, labels.name, labels.count);
        array->texts[i] = labels.texts[(size_t)code];
    }
    return true;
}

static bool read_array(const Reader *reader, Array *array) {
    const char *name = array->part ? array->part : array->name;
    bool is_from_result = strstr(name, "constant_data/") != NULL;
    TRY(read_dataset(reader, "", name, array));
    if (!array->found) {
        TRY(read_dataset(reader, "/constant_data/", name, array));
        is_from_result = true;
    }
    if (!array->found)
        return !reader->input->is_reference || input_refuse_name(reader->input, name, reader->err);
    bool is_category = array->field && array->field->marks.category;
    return !is_category || !is_from_result || restore_labels(reader, name, array);
}

static herr_t take_name(hid_t group, const char *path, const H5L_info_t *link, void *context) {
    (void)group, (void)link;
    const Reader *reader = context;
    Input *input = reader->input;
    const char *name = arena_printf(input->arena, reader->err, "%s", path);
    return name && LIST_PUSH(input->arena, &input->names, name, reader->err) ? 0 : -1;
}

bool hdf5_read(Input *input, Error *err) {
    if (!hdf5_recognises(input->path))
        return refuse(err, input->named_at, "cannot read '%s' as an HDF5 file", input->path);
    Reader reader = {input, err, H5Fopen(input->path, H5F_ACC_RDONLY, H5P_DEFAULT)};
    if (reader.file < 0)
        return refuse(err, input->named_at,
                      "cannot open '%s'; it is cut short or damaged, or a program is writing it",
                      input->path);
    const Dataset root = {.path = "its list of datasets"};
    bool ok = was_read(&reader, &root,
                       H5Lvisit(reader.file, H5_INDEX_NAME, H5_ITER_INC, take_name, &reader));
    for (size_t k = 0; ok && k < input->arrays.count; k++)
        ok = read_array(&reader, &input->arrays.items[k]);
    herr_t status = H5Fclose(reader.file);
    return ok && was_read(&reader, &root, status);
}
