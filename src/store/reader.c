#include "store/reader.h"

#include <errno.h>
#include <hdf5_hl.h>
#include <math.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/numbers.h"
#include "store/chunk_map.h"
#include "store/group.h"
#include "store/reading.h"
#include "store/result_file.h"

// HDF5 serves one thread at a time.
static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;

static bool refuse_file(const Reader *reader, const char *reason, Error *err) {
    return refuse(err, (Origin){0}, "cannot read '%s': %s", reader->path, reason);
}

static bool open_file(Handles *handles, Reader *reader) {
    struct stat status;
    if (stat(reader->path, &status) != 0 || access(reader->path, R_OK) != 0)
        return refuse_file(reader, strerror(errno), handles->err);
    if (!S_ISREG(status.st_mode) || H5Fis_hdf5(reader->path) <= 0)
        return refuse_file(reader, "it is not an HDF5 file; name the result that a run wrote",
                           handles->err);
    hid_t properties;
    TRY(hold(handles, &properties, H5Pcreate(H5P_FILE_ACCESS)));
    TRY(checked(handles, H5Pset_fclose_degree(properties, H5F_CLOSE_STRONG)));
    // Without a chunk cache, values go from the file straight to the caller.
    TRY(checked(handles, H5Pset_cache(properties, 0, 0, 0, 1)));
    reader->file = H5Fopen(reader->path, H5F_ACC_RDONLY, properties);
    return checked(handles, reader->file);
}

static bool check_format(Reader *reader, Error *err) {
    uint64_t format = 0;
    TRY(reader_get_count(reader, "simrun_format", &format, err));
    if (format == 0)
        return refuse_file(reader, "it has no attribute simrun_format, so simrun did not write it",
                           err);
    return format <= RESULT_FORMAT ||
           refuse(err, (Origin){0},
                  "cannot read '%s': it has format %ju, and this simrun knows formats up to %d; "
                  "use a newer simrun",
                  reader->path, (uintmax_t)format, RESULT_FORMAT);
}

bool reader_open(Arena *arena, const char *path, Reader **reader, Error *err) {
    TRY(NEW(arena, *reader, 1, err));
    **reader = (Reader){.arena = arena, .path = path, .file = H5I_INVALID_HID};
    Handles handles = handles_for_reading(path, err);
    if (handles_close(&handles, open_file(&handles, *reader)) && check_format(*reader, err) &&
        stack_open(*reader, err))
        return true;
    reader_close(*reader);
    return false;
}

bool reader_open_result(Arena *arena, const Result *result, Reader **reader, Error *err) {
    Handles handles = handles_for_reading(result->path, err);
    // Draws are read past HDF5's caches.
    Handles writing = handles_for_writing(result->path, err);
    TRY(checked(&writing, H5Fflush(result->file, H5F_SCOPE_LOCAL)) && NEW(arena, *reader, 1, err));
    **reader = (Reader){.arena = arena, .path = result->path, .file = H5Freopen(result->file)};
    if (checked(&handles, (*reader)->file) && stack_open(*reader, err))
        return true;
    reader_close(*reader);
    return false;
}

const char *reader_path(const Reader *reader) {
    return reader->path;
}

void reader_close(Reader *reader) {
    if (!reader || reader->file < 0)
        return;
    reader_close(reader->unfinished.checkpoint);
    for (size_t i = 0; i < reader->datasets.count; i++)
        H5Dclose(reader->datasets.items[i]);
    H5Fclose(reader->file);
    reader->file = H5I_INVALID_HID;
}

static bool read_attribute(Handles *handles, hid_t object, const char *name, hid_t type,
                           void *value) {
    hid_t attribute, space;
    htri_t exists = H5Aexists(object, name);
    if (exists <= 0)
        return checked(handles, exists);
    TRY(hold(handles, &attribute, H5Aopen(object, name, H5P_DEFAULT)));
    TRY(hold(handles, &space, H5Aget_space(attribute)));
    if (H5Sget_simple_extent_npoints(space) != 1)
        return refuse(handles->err, (Origin){.file = handles->path},
                      "the attribute '%s' should hold one value", name);
    return checked(handles, H5Aread(attribute, type, value));
}

const char *adopt_text(Arena *arena, char *text, Error *err) {
    const char *copy = arena_printf(arena, err, "%s", text ? text : "");
    H5free_memory(text);
    return copy;
}

static bool read_text(Handles *handles, Arena *arena, hid_t object, const char *name,
                      const char **text) {
    hid_t type;
    char *found = NULL;
    TRY(hold_text_type(handles, &type));
    TRY(read_attribute(handles, object, name, type, (void *)&found));
    if (found)
        *text = adopt_text(arena, found, handles->err);
    return !found || *text;
}

bool reader_get_text(Reader *reader, const char *name, const char **text, Error *err) {
    Handles handles = handles_for_reading(reader->path, err);
    Value own = {0};
    TRY(handles_close(&handles, read_text(&handles, reader->arena,
                                          file_with_attribute(reader, name), name, text)));
    TRY(stack_read_attribute(reader, name, &own, err));
    *text = own.type == VALUE_TEXT ? own.text : *text;
    return true;
}

bool reader_get_count(Reader *reader, const char *name, uint64_t *count, Error *err) {
    Handles handles = handles_for_reading(reader->path, err);
    Value own = {0};
    TRY(handles_close(&handles, read_attribute(&handles, file_with_attribute(reader, name), name,
                                               H5T_NATIVE_UINT64, count)));
    TRY(stack_read_attribute(reader, name, &own, err));
    *count = own.type == VALUE_COUNT ? own.count : *count;
    return true;
}

bool reader_get_number(Reader *reader, const char *name, double *number, Error *err) {
    Handles handles = handles_for_reading(reader->path, err);
    Value own = {0};
    TRY(handles_close(&handles, read_attribute(&handles, file_with_attribute(reader, name), name,
                                               H5T_NATIVE_DOUBLE, number)));
    TRY(stack_read_attribute(reader, name, &own, err));
    *number = own.type == VALUE_NUMBER ? own.number : *number;
    return true;
}

typedef struct {
    const char *path;
    Arena *arena;
    Axis *axis;
    Error *err;
    bool ok;
} LabelSearch;

static bool read_row_numbers(Handles *handles, Arena *arena, hid_t coordinate, Axis *axis) {
    int64_t *numbers;
    const char **labels;
    TRY(NEW(arena, numbers, axis->length, handles->err) &&
        NEW(arena, labels, axis->length, handles->err));
    TRY(checked(handles,
                H5Dread(coordinate, H5T_NATIVE_INT64, H5S_ALL, H5S_ALL, H5P_DEFAULT, numbers)));
    for (size_t i = 0; i < axis->length; i++)
        TRY(labels[i] = arena_printf(arena, handles->err, "%jd", (intmax_t)numbers[i]));
    axis->labels = labels;
    return true;
}

static bool read_labels(Handles *handles, Arena *arena, hid_t coordinate, Axis *axis) {
    hid_t type, space;
    const char *kind = "";
    TRY(hold(handles, &type, H5Dget_type(coordinate)));
    TRY(hold(handles, &space, H5Dget_space(coordinate)));
    if (H5Sget_simple_extent_npoints(space) != (hssize_t)axis->length)
        return true;
    TRY(read_text(handles, arena, coordinate, LABEL_KIND_ATTRIBUTE, &kind));
    for (LabelKind known = LABELS_OF_COLUMNS; known <= LABELS_OF_ROWS; known++)
        if (strcmp(kind, label_kind_texts[known]) == 0)
            axis->label_kind = known;
    if (H5Tis_variable_str(type) <= 0)
        return axis->label_kind != LABELS_OF_ROWS ||
               read_row_numbers(handles, arena, coordinate, axis);
    const char **labels;
    TRY(NEW(arena, labels, axis->length, handles->err));
    TRY(checked(handles, H5Dread(coordinate, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, (void *)labels)));
    bool ok = true;
    for (size_t i = 0; i < axis->length; i++) {
        labels[i] = adopt_text(arena, (char *)labels[i], handles->err);
        ok = ok && labels[i];
    }
    axis->labels = labels;
    return ok;
}

// An axis has the name of its coordinate.
static bool read_axis_name(Handles *handles, Arena *arena, hid_t coordinate, Axis *axis) {
    ssize_t length = H5Iget_name(coordinate, NULL, 0);
    char *path;
    TRY(checked(handles, length) && NEW(arena, path, (size_t)length + 1, handles->err));
    TRY(checked(handles, H5Iget_name(coordinate, path, (size_t)length + 1)));
    axis->name = path_name(path);
    return true;
}

static herr_t visit_coordinate(hid_t dataset, unsigned axis, hid_t coordinate, void *context) {
    (void)dataset, (void)axis;
    LabelSearch *search = context;
    Arena *arena = search->arena;
    Handles handles = handles_for_reading(search->path, search->err);
    search->ok =
        handles_close(&handles, read_axis_name(&handles, arena, coordinate, search->axis) &&
                                    read_labels(&handles, arena, coordinate, search->axis));
    return 1;
}

bool describe_axis(Handles *handles, Arena *arena, hid_t dataset, int k, Axis *axis) {
    LabelSearch search = {handles->path, arena, axis, handles->err, true};
    return checked(handles,
                   H5DSiterate_scales(dataset, (unsigned)k, NULL, visit_coordinate, &search)) &&
           search.ok;
}

// `lengths` are those after any stacked axes.
static bool describe_axes(Handles *handles, const char *group, const hsize_t *lengths,
                          StoredArray *stored) {
    const Reader *reader = stored->reader;
    Field *field = &stored->field;
    field->count = 1;
    for (int k = -stored->leading_rank; k < field->rank; k++) {
        // A leading axis has no labels, and with no length none are read.
        Axis axis = {.length = k < 0 ? 0 : lengths[k + stored->leading_rank]};
        TRY(describe_axis(handles, reader->arena, stored->dataset,
                          stored->depth + stored->leading_rank + k, &axis));
        axis.length = lengths[k + stored->leading_rank];
        TRY(stack_trim(reader, group, &axis, handles->err));
        trim_to_committed(reader, group, &axis);
        if (k < 0) {
            stored->leading[k + stored->leading_rank] = axis.length;
        } else {
            field->axes[k] = axis;
            field->count *= axis.length;
        }
    }
    return true;
}

// Any other type reads well as double.
static bool describe_type(Handles *handles, StoredArray *stored) {
    hid_t type;
    TRY(hold(handles, &type, H5Dget_type(stored->dataset)));
    stored->field.type = SCALAR_DOUBLE;
    for (ScalarType known = SCALAR_FLOAT; known < SCALAR_BOOL; known++)
        if (H5Tequal(type, native_type(known)) > 0)
            stored->field.type = known;
    if (stored->field.type == SCALAR_CHAR && H5Aexists(stored->dataset, "dtype") > 0)
        stored->field.type = SCALAR_BOOL;
    return true;
}

// Reals are missing where they are NaN.
static bool describe_fill(Handles *handles, StoredArray *stored) {
    stored->fill = NAN;
    TRY(scalar_is_real(stored->field.type) ||
        read_attribute(handles, stored->dataset, "_FillValue", H5T_NATIVE_DOUBLE, &stored->fill));
    stored->field.marks.missing = !isnan(stored->fill);
    return true;
}

static bool describe_batches(Handles *handles, StoredDraws *stored) {
    hid_t creation, dataset = stored->array->dataset;
    hsize_t chunk[H5S_MAX_RANK] = {0, stored->draws};
    TRY(hold(handles, &creation, H5Dget_create_plist(dataset)));
    bool is_chunked = H5Pget_layout(creation) == H5D_CHUNKED;
    TRY(!is_chunked || checked(handles, H5Pget_chunk(creation, H5S_MAX_RANK, chunk)));
    stored->batch_length = chunk[1];
    const Reader *reader = stored->array->reader;
    return !is_chunked || reader->stack.rank > 0 ||
           chunk_map_create(handles, reader->arena, creation, chunk, stored);
}

size_t stored_array_shape(const StoredArray *stored, size_t *shape) {
    size_t count = 1;
    for (int k = 0; k < stored->leading_rank + stored->field.rank; k++) {
        shape[k] = k < stored->leading_rank ? stored->leading[k]
                                            : stored->field.axes[k - stored->leading_rank].length;
        count *= shape[k];
    }
    return count;
}

// Adds the member to the list, unless it is a coordinate or an empty result. `stored` has its name.
static bool list_member(Handles *handles, hid_t group, const char *group_name, StoredArray stored,
                        StoredArrayList *list) {
    hid_t space;
    TRY(hold(handles, &stored.dataset, H5Dopen2(group, stored.field.name, H5P_DEFAULT)));
    if (H5DSis_scale(stored.dataset) > 0)
        return true;
    TRY(hold(handles, &space, H5Dget_space(stored.dataset)));
    hsize_t lengths[H5S_MAX_RANK] = {0};
    int rank = H5Sget_simple_extent_dims(space, lengths, NULL);
    stored.depth = rank < stored.reader->stack.rank ? rank : stored.reader->stack.rank;
    TRY(stack_find_depth(handles, stored.reader, stored.dataset, &stored.depth));
    stored.field.rank = rank - stored.depth - stored.leading_rank;
    if (stored.field.rank < 0 || stored.field.rank > MAX_RANK)
        return refuse(handles->err, (Origin){.file = handles->path},
                      "'%s' does not start with its group's axes", stored.field.name);
    bool is_data = strcmp(group_name, "constant_data") == 0;
    if (!is_data && H5Sget_simple_extent_npoints(space) == 0)
        return true;
    TRY(describe_axes(handles, group_name, lengths + stored.depth, &stored) &&
        describe_type(handles, &stored) && describe_fill(handles, &stored));
    if (!is_data && stored_array_shape(&stored, (size_t[MAX_READ_RANK]){0}) == 0)
        return true;
    TRY(LIST_PUSH(stored.reader->arena, list, stored, handles->err));
    TRY(LIST_PUSH(stored.reader->arena, &stored.reader->datasets, stored.dataset, handles->err));
    return checked(handles, H5Iinc_ref(stored.dataset));
}

static const char *member_name(Handles *handles, Arena *arena, hid_t group, H5_index_t order,
                               hsize_t index) {
    ssize_t length =
        H5Lget_name_by_idx(group, ".", order, H5_ITER_INC, index, NULL, 0, H5P_DEFAULT);
    char *name;
    if (!checked(handles, length) || !NEW(arena, name, (size_t)length + 1, handles->err))
        return NULL;
    length = H5Lget_name_by_idx(group, ".", order, H5_ITER_INC, index, name, (size_t)length + 1,
                                H5P_DEFAULT);
    return checked(handles, length) ? name : NULL;
}

bool read_member_names(Handles *handles, Arena *arena, hid_t group, StringList *names) {
    hid_t creation;
    H5G_info_t info;
    unsigned tracked;
    TRY(checked(handles, H5Gget_info(group, &info)));
    TRY(hold(handles, &creation, H5Gget_create_plist(group)));
    TRY(checked(handles, H5Pget_link_creation_order(creation, &tracked)));
    for (hsize_t i = 0; i < info.nlinks; i++) {
        const char *name =
            member_name(handles, arena, group, tracked ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME, i);
        TRY(name && LIST_PUSH(arena, names, name, handles->err));
    }
    return true;
}

bool reader_holds_prior(const Reader *reader) {
    return H5Lexists(reader->file, PRIOR_GROUP, H5P_DEFAULT) > 0;
}

// Draws from a prior are read as those from a posterior are.
static const char *stored_name(const Reader *reader, const char *name) {
    static const char *const twins[][2] = {{"posterior", PRIOR_GROUP},
                                           {"posterior_predictive", PRIOR_PREDICTIVE_GROUP},
                                           {"sample_stats", PRIOR_STATISTICS_GROUP}};
    for (size_t i = 0; i < LENGTH(twins); i++)
        if (strcmp(name, twins[i][0]) == 0 && H5Lexists(reader->file, twins[i][1], H5P_DEFAULT) > 0)
            return twins[i][1];
    return name;
}

static bool list_group(Handles *handles, Reader *reader, const char *name, int leading_rank,
                       StoredArrayList *list) {
    if (strcmp(name, "best") == 0 && H5Lexists(reader->file, BEST_OF_RUN, H5P_DEFAULT) > 0)
        name = BEST_OF_RUN;
    name = stored_name(reader, name);
    hid_t file = file_with_group(reader, name);
    htri_t exists = H5Lexists(file, name, H5P_DEFAULT);
    if (exists <= 0)
        return checked(handles, exists);
    hid_t group;
    StringList members = {0};
    TRY(hold(handles, &group, H5Gopen2(file, name, H5P_DEFAULT)));
    TRY(read_member_names(handles, reader->arena, group, &members));
    for (size_t i = 0; i < members.count; i++) {
        Handles inner = handles_for_reading(reader->path, handles->err);
        StoredArray stored = {.field = {.name = members.items[i]},
                              .leading_rank = leading_rank,
                              .reader = reader,
                              .layer = reader->layer};
        TRY(handles_close(&inner, list_member(&inner, group, name, stored, list)));
    }
    return true;
}

bool reader_list_arrays(Reader *reader, const char *group, int leading_rank, StoredArrayList *list,
                        Error *err) {
    *list = (StoredArrayList){0};
    Handles handles = handles_for_reading(reader->path, err);
    return handles_close(&handles, list_group(&handles, reader, group, leading_rank, list));
}

const StoredArray *stored_array_named(const StoredArrayList *list, const char *name) {
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i].field.name, name) == 0)
            return &list->items[i];
    return NULL;
}

static bool read_slab(Handles *handles, const StoredArray *stored, const Slab *slab,
                      ScalarType type, void *values) {
    hid_t memory, file;
    return hold_slab(handles, stored->dataset, &stored->reader->stack, stored->layer, stored->depth,
                     slab, &file, &memory) &&
           checked(handles,
                   H5Dread(stored->dataset, native_type(type), memory, file, H5P_DEFAULT, values));
}

bool reader_read_slab(const StoredArray *stored, const Slab *slab, ScalarType type, void *values,
                      Error *err) {
    Handles handles = handles_for_reading(stored->reader->path, err);
    return handles_close(&handles, read_slab(&handles, stored, slab, type, values));
}

bool reader_read_all(const StoredArray *stored, double **values, Error *err) {
    Slab slab = {0};
    return NEW(stored->reader->arena, *values, stored_array_shape(stored, slab.shape), err) &&
           reader_read_slab(stored, &slab, SCALAR_DOUBLE, *values, err);
}

bool reader_read_within(const StoredArray *stored, const size_t *position, int axis, size_t count,
                        double *values, Error *err) {
    Slab slab = {0};
    stored_array_shape(stored, slab.shape);
    for (int k = 0; k <= axis; k++) {
        slab.start[k] = position[k];
        slab.shape[k] = k == axis ? count : 1;
    }
    return reader_read_slab(stored, &slab, SCALAR_DOUBLE, values, err);
}

bool reader_read_element(const StoredArray *stored, Slab slab, int rank, size_t element,
                         double *values, Error *err) {
    size_t shape[MAX_READ_RANK];
    stored_array_shape(stored, shape);
    for (int k = stored->leading_rank + stored->field.rank - 1; k >= rank; element /= shape[k--]) {
        slab.start[k] = element % shape[k];
        slab.shape[k] = 1;
    }
    return reader_read_slab(stored, &slab, SCALAR_DOUBLE, values, err);
}

bool reader_read_stretch(const StoredArray *stored, size_t first, size_t count, double *values,
                         Error *err) {
    return reader_read_within(stored, &first, 0, count, values, err);
}

bool reader_list_draws(Reader *reader, const char *group, StoredDrawsList *list, Error *err) {
    *list = (StoredDrawsList){0};
    StoredArrayList arrays;
    TRY(reader_list_arrays(reader, group, 2, &arrays, err));
    for (size_t i = 0; i < arrays.count; i++) {
        const StoredArray *array = &arrays.items[i];
        if (memcmp(array->leading, arrays.items[0].leading, sizeof array->leading) != 0)
            return refuse(err, (Origin){.file = reader->path},
                          "'%s' does not start with its group's axes (chain, draw)",
                          array->field.name);
        StoredDraws stored = {.field = array->field,
                              .chains = array->leading[0],
                              .draws = array->leading[1],
                              .array = array};
        Handles handles = handles_for_reading(reader->path, err);
        TRY(handles_close(&handles, describe_batches(&handles, &stored)));
        TRY(LIST_PUSH(reader->arena, list, stored, err));
    }
    return true;
}

bool reader_find_draws(Reader *reader, const char *group, const char *name, StoredDraws *stored,
                       Error *err) {
    *stored = (StoredDraws){0};
    StoredArrayList arrays;
    TRY(reader_list_arrays(reader, group, 0, &arrays, err));
    const StoredArray *array = stored_array_named(&arrays, name);
    if (!array || array->field.rank != 2)
        return true;
    stored->field = (Field){.name = name, .type = array->field.type, .count = 1};
    stored->chains = array->field.axes[0].length;
    stored->draws = array->field.axes[1].length;
    stored->array = array;
    Handles handles = handles_for_reading(reader->path, err);
    return handles_close(&handles, describe_batches(&handles, stored));
}

static void copy_tile(const StoredDraws *stored, const Slab *slab, ScalarType type, char *to) {
    const Field *field = &stored->field;
    size_t size = scalar_size(field->type),
           inner = field->rank ? field->count / field->axes[0].length : 0;
    size_t wanted = field->rank ? slab->shape[2] * inner : 1,
           together = wanted == field->count ? slab->shape[1] : 1;
    for (size_t i = 0; i < slab->shape[0] * slab->shape[1]; i += together) {
        size_t draw = (slab->start[0] + i / slab->shape[1]) * stored->draws + slab->start[1] +
                      i % slab->shape[1];
        const char *from = stored->values + (draw * field->count + slab->start[2] * inner) * size;
        if (type == field->type)
            memcpy(to, from, together * wanted * size);
        for (size_t k = 0; type != field->type && k < together * wanted; k++)
            scalar_store(type, to + k * scalar_size(type),
                         scalar_load(field->type, from + k * size));
        to += together * wanted * scalar_size(type);
    }
}

bool reader_read_tile(const StoredDraws *stored, const Slab *slab, ScalarType type, void *values,
                      Error *err) {
    if (stored->values) {
        copy_tile(stored, slab, type, values);
        return true;
    }
    if (stored->map && type == stored->field.type)
        return chunk_map_read(stored, slab, values, err);
    pthread_mutex_lock(&library_lock);
    bool ok = reader_read_slab(stored->array, slab, type, values, err);
    pthread_mutex_unlock(&library_lock);
    return ok;
}

// Spaced chains are read one by one, because HDF5 takes a strided selection number by number.
bool reader_read_draws(const StoredDraws *stored, DrawRange range, ScalarType type, void *values,
                       Error *err) {
    size_t together = range.chain_stride == 1 ? range.chains : 1;
    size_t chain_bytes = range.draws * stored->field.count * scalar_size(type);
    Slab slab = {.start = {0, range.first_draw}};
    stored_array_shape(stored->array, slab.shape);
    slab.shape[0] = together;
    slab.shape[1] = range.draws;
    for (size_t i = 0; i < range.chains; i += together) {
        slab.start[0] = range.first_chain + i * range.chain_stride;
        TRY(reader_read_tile(stored, &slab, type, (char *)values + i * chain_bytes, err));
    }
    return true;
}
