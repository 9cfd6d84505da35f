#include "store/result.h"

#include <assert.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>

#include "base/clock.h"
#include "base/numbers.h"
#include "base/text.h"
#include "store/result_file.h"

static bool open_file(Handles *handles, Result *result) {
    enum { ALIGN_FROM_BYTES = 1 << 18, PAGE_BYTES = 4096 };
    hid_t creation, access;
    TRY(hold(handles, &creation, H5Pcreate(H5P_FILE_CREATE)));
    TRY(track_creation_order(handles, creation));
    TRY(hold(handles, &access, H5Pcreate(H5P_FILE_ACCESS)));
    TRY(checked(handles, H5Pset_fapl_sec2(access)));
    TRY(checked(handles, H5Pset_alignment(access, ALIGN_FROM_BYTES, PAGE_BYTES)));
    bool exists = result->stage == STAGE_REDECLARING;
    result->file = exists ? H5Fopen(result->path, H5F_ACC_RDWR, access)
                          : H5Fcreate(result->path, H5F_ACC_EXCL, creation, access);
    TRY(checked(handles, result->file));
    void *descriptor;
    TRY(checked(handles, H5Fget_vfd_handle(result->file, access, &descriptor)));
    result->descriptor = *(int *)descriptor;
    int64_t format = RESULT_FORMAT;
    return exists ||
           attribute_write(handles, result->file, "simrun_format", H5T_NATIVE_INT64, &format);
}

bool result_open(Arena *arena, const char *path, Stage stage, Result **result, Error *err) {
    // Passing the limit on file size should be an error to report, not the end of the process.
    signal(SIGXFSZ, SIG_IGN);
    TRY(NEW(arena, *result, 1, err));
    **result = (Result){.arena = arena, .path = path, .file = H5I_INVALID_HID, .stage = stage};
    Handles handles = handles_for_writing(path, err);
    if (handles_close(&handles, open_file(&handles, *result)))
        return true;
    result_abandon(*result);
    return false;
}

bool result_create(Arena *arena, const char *path, Result **result, Error *err) {
    return result_open(arena, path, STAGE_OPEN, result, err);
}

// Whether an attribute, or a dataset without leading axes, is to be written.
static bool takes_change(const Result *result) {
    assert(!result || result->stage != STAGE_SEALED);
    return result && result->stage != STAGE_REDECLARING;
}

bool result_set_text(Result *result, const char *name, const char *text, Error *err) {
    if (!takes_change(result))
        return true;
    Handles handles = handles_for_writing(result->path, err);
    return handles_close(&handles, attribute_write_text(&handles, result->file, name, text));
}

static bool set_scalar(Result *result, const char *name, hid_t type, const void *value,
                       Error *err) {
    if (!takes_change(result))
        return true;
    Handles handles = handles_for_writing(result->path, err);
    return handles_close(&handles, attribute_write(&handles, result->file, name, type, value));
}

bool result_set_count(Result *result, const char *name, uint64_t count, Error *err) {
    return set_scalar(result, name, H5T_NATIVE_UINT64, &count, err);
}

bool result_set_counts(Result *result, const NamedCount *counts, size_t length, Error *err) {
    for (size_t i = 0; i < length; i++)
        TRY(result_set_count(result, counts[i].name, counts[i].count, err));
    return true;
}

bool result_set_number(Result *result, const char *name, double number, Error *err) {
    return set_scalar(result, name, H5T_NATIVE_DOUBLE, &number, err);
}

Group *result_group(Handles *handles, Result *result, const char *name) {
    for (size_t i = 0; i < result->groups.count; i++)
        if (strcmp(result->groups.items[i].name, name) == 0)
            return &result->groups.items[i];
    Group group = {result->arena, arena_printf(result->arena, handles->err, "%s", name), 0, {0}};
    if (!group.name || !group_create(handles, result->file, result->stage, &group))
        return NULL;
    if (LIST_PUSH(result->arena, &result->groups, group, handles->err))
        return &result->groups.items[result->groups.count - 1];
    H5Gclose(group.id);
    return NULL;
}

// The rows at each position of the first axis. With three leading axes, a chunk has all of the
// second.
static size_t rows_together(const Variable *variable) {
    return variable->checksum.axis == 2 ? variable->lengths[1] : 1;
}

// A batch is a few whole chunks, each one stretch of the caller's memory and one write.
static bool choose_chunk(Variable *variable, const Field *field, size_t batch_length,
                         hsize_t *chunk, Error *err) {
    variable->chunk_positions =
        clamp_size(batch_length, 1, variable->lengths[variable->checksum.axis]);
    size_t row_bytes = rows_together(variable) * variable->chunk_positions * variable->item_bytes;
    if (row_bytes > UINT32_MAX)
        return refuse(err, field->origin, "'%s' is too large to save: a batch takes %s, over 4 GB",
                      field->name, bytes_text((double)row_bytes).chars);
    variable->chunk_rows = variable->rows / rows_together(variable);
    while (variable->chunk_rows > 1 && variable->chunk_rows * row_bytes > CHUNK_BYTES)
        variable->chunk_rows = divide_up(variable->chunk_rows, 2);
    memcpy(chunk, variable->lengths, sizeof variable->lengths);
    chunk[0] = variable->chunk_rows;
    chunk[variable->checksum.axis] = variable->chunk_positions;
    return true;
}

// The run that made the file may have had other batches.
static bool adopt_chunk(Handles *handles, Variable *variable) {
    hid_t creation;
    hsize_t chunk[MAX_STORED_RANK];
    TRY(hold(handles, &creation, H5Dget_create_plist(variable->dataset)));
    TRY(checked(handles, H5Pget_chunk(creation, MAX_STORED_RANK, chunk)));
    variable->chunk_rows = variable->checksum.axis ? chunk[0] : 1;
    variable->chunk_positions = chunk[variable->checksum.axis];
    return true;
}

static bool add_variable(Handles *handles, const char *group_name, const LeadingAxes *leading,
                         const char *const *labels, const Field *field, Variable *variable) {
    Declaration declaration = {.name = field->name,
                               .type = native_type(field->type),
                               .origin = field->origin,
                               .stage = variable->result->stage};
    for (int k = 0; k < leading->rank; k++)
        declaration.axes[declaration.rank++] =
            (Axis){.name = leading->names[k],
                   .labels = k + 1 == leading->rank ? labels : NULL,
                   .length = leading->lengths[k]};
    variable->item_bytes = scalar_size(field->type);
    for (int k = 0; k < field->rank; k++) {
        declaration.axes[declaration.rank++] = field->axes[k];
        variable->item_bytes *= field->axes[k].length;
    }
    bool empty = false;
    for (int k = 0; k < declaration.rank; k++) {
        variable->lengths[k] = declaration.axes[k].length;
        empty |= variable->lengths[k] == 0;
    }
    variable->type = declaration.type;
    variable->rank = declaration.rank;
    variable->checksum.axis = leading->rank - 1;
    variable->rows = empty                ? 0
                     : leading->rank >= 2 ? leading->lengths[0] * rows_together(variable)
                                          : 1;

    hsize_t chunk[MAX_STORED_RANK];
    if (leading->rank > 0 && !empty) {
        TRY(choose_chunk(variable, field, leading->batch_length, chunk, handles->err));
        declaration.chunk = chunk;
    }
    Group *group = result_group(handles, variable->result, group_name);
    TRY(group && group_add(handles, group, &declaration, &variable->dataset));
    variable->group = group->name;
    Result *result = variable->result;
    TRY(variable->checksum.path =
            arena_printf(result->arena, handles->err, "%s/%s", group_name, field->name));
    TRY(LIST_PUSH(result->arena, &result->variables, variable, handles->err));
    if (!takes_change(result))
        return !declaration.chunk || adopt_chunk(handles, variable);
    return describe_values(handles, variable->dataset, field->type,
                           field->marks.missing && !scalar_is_real(field->type));
}

bool result_add(Result *result, const char *group, const LeadingAxes *leading, const Field *field,
                Variable **variable, Error *err) {
    return result_add_labelled(result, group, leading, NULL, field, variable, err);
}

bool result_add_labelled(Result *result, const char *group, const LeadingAxes *leading,
                         const char *const *labels, const Field *field, Variable **variable,
                         Error *err) {
    static const LeadingAxes none = {0};
    *variable = NULL;
    if (!result)
        return true;
    TRY(NEW(result->arena, *variable, 1, err));
    (*variable)->result = result;
    Handles handles = handles_for_writing(result->path, err);
    return handles_close(&handles, add_variable(&handles, group, leading ? leading : &none, labels,
                                                field, *variable));
}

static bool write_whole(Handles *handles, Variable *variable, const void *values) {
    if (variable->rows == 0 || !takes_change(variable->result))
        return true;
    variable->checksum.count = 1;
    variable->checksum.sum = checksum_of(
        (Stretches){values, 1, 0, 0, variable->item_bytes, H5Tget_size(variable->type)});
    return checked(handles, H5Dwrite(variable->dataset, variable->type, H5S_ALL, H5S_ALL,
                                     H5P_DEFAULT, values));
}

// Writes from position `begin` and row `first_row` on, through HDF5's chunk cache.
static bool write_ragged(Handles *handles, const Variable *variable, size_t first_row,
                         BatchOfValues batch, size_t begin) {
    int axis = variable->checksum.axis;
    hsize_t start[MAX_STORED_RANK] = {first_row}, shape[MAX_STORED_RANK];
    memcpy(shape, variable->lengths, sizeof shape);
    shape[axis] = batch.count;
    hid_t memory, file;
    TRY(hold_space(handles, variable->rank, shape, &memory));
    TRY(hold(handles, &file, H5Dget_space(variable->dataset)));
    shape[0] = variable->rows / rows_together(variable) - first_row;
    shape[axis] = batch.first + batch.made - begin;
    start[axis] = begin;
    TRY(checked(handles, H5Sselect_hyperslab(file, H5S_SELECT_SET, start, NULL, shape, NULL)));
    start[axis] = begin - batch.first;
    TRY(checked(handles, H5Sselect_hyperslab(memory, H5S_SELECT_SET, start, NULL, shape, NULL)));
    return checked(handles, H5Dwrite(variable->dataset, variable->type, memory, file, H5P_DEFAULT,
                                     batch.values));
}

static bool write_batch(Handles *handles, const Variable *variable, BatchOfValues batch,
                        size_t begin) {
    size_t row = 0, rows = variable->rows / rows_together(variable),
           row_bytes = rows_together(variable) * batch.count * variable->item_bytes;
    bool fits_chunks = batch.count == variable->chunk_positions && batch.made == batch.count &&
                       begin == batch.first && begin % batch.count == 0;
    for (; fits_chunks && row + variable->chunk_rows <= rows; row += variable->chunk_rows) {
        hsize_t corner[MAX_STORED_RANK] = {row};
        corner[variable->checksum.axis] = begin;
        TRY(checked(handles, H5Dwrite_chunk(variable->dataset, H5P_DEFAULT, 0, corner,
                                            variable->chunk_rows * row_bytes,
                                            (const char *)batch.values + row * row_bytes)));
    }
    return row == rows || write_ragged(handles, variable, row, batch, begin);
}

bool result_write_batch(Variable *variable, BatchOfValues batch, Error *err) {
    if (!variable)
        return true;
    Handles handles = handles_for_writing(variable->result->path, err);
    Checksum *checksum = &variable->checksum;
    if (checksum->axis == NOT_BATCHED)
        return write_whole(&handles, variable, batch.values);
    size_t begin = max_size(batch.first, checksum->count), end = batch.first + batch.made;
    if (begin >= end || variable->rows == 0)
        return true;
    double start = clock_seconds();
    size_t item = variable->item_bytes;
    checksum->sum += checksum_of((Stretches){
        (const char *)batch.values + (begin - batch.first) * item, variable->rows,
        batch.count * item, begin * item, (end - begin) * item, H5Tget_size(variable->type)});
    checksum->count = end;
    TRY(handles_close(&handles, write_batch(&handles, variable, batch, begin)));
    // Only a hint, which shortens the sync before publishing. That sync reports any failure.
    sync_file_range(variable->result->descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
    variable->result->written.bytes += (double)(variable->rows * (end - begin) * item);
    variable->result->written.seconds += clock_seconds() - start;
    return true;
}

bool result_write(Variable *variable, size_t first, size_t count, const void *values, Error *err) {
    return result_write_batch(variable, (BatchOfValues){values, first, count, count}, err);
}

Written result_written(const Result *result) {
    return result->written;
}

bool result_shorten(Result *result, const char *group, const char *axis, size_t length,
                    Error *err) {
    if (!takes_change(result))
        return true;
    Handles handles = handles_for_writing(result->path, err);
    Group *found = result_group(&handles, result, group);
    return handles_close(&handles, found && group_shorten(&handles, found, axis, length));
}

bool result_put_labels(Result *result, const Field *field, Error *err) {
    if (!result || !field->labels)
        return true;
    const char *name = arena_printf(result->arena, err, LABELS_ATTRIBUTE, field->name);
    const char *labels = name ? field_labels_json(result->arena, field, err) : NULL;
    return labels && result_set_text(result, name, labels, err);
}

static bool put_field(Result *result, const char *group, const Field *field, const char *bytes,
                      Error *err) {
    Variable *variable;
    TRY(result_add(result, group, NULL, field, &variable, err));
    TRY(result_put_labels(result, field, err));
    if (field_is_dense(field))
        return result_write(variable, 0, 1, bytes + field->offset, err);
    Arena scratch = {0};
    char *dense = arena_alloc(&scratch, field->count, scalar_size(field->type), err);
    TRY(dense);
    field_gather(field, bytes, dense);
    bool ok = result_write(variable, 0, 1, dense, err);
    arena_free(&scratch);
    return ok;
}

bool result_put_struct(Result *result, const char *group, const Layout *layout, const void *bytes,
                       Error *err) {
    for (size_t i = 0; result && i < layout->fields.count; i++)
        TRY(layout->fields.items[i].is_absent ||
            put_field(result, group, &layout->fields.items[i], bytes, err));
    return true;
}

// As attributes, which readers take whatever their bytes. A dataset with a Latin-1 comment in it
// would stop xarray from opening the file.
static bool put_source(Result *result, const char *prefix, ModelFile file, Error *err) {
    const char *path_key = arena_printf(result->arena, err, "%s_file", prefix);
    const char *text_key = arena_printf(result->arena, err, "%s_source", prefix);
    return path_key && text_key && result_set_text(result, path_key, file.path, err) &&
           result_set_text(result, text_key, file.text, err);
}

bool result_put_model(Result *result, const Model *model, Error *err) {
    for (size_t i = 0; result && i < model->files.count; i++) {
        const char *prefix = i ? arena_printf(result->arena, err, "include_%zu", i) : "model";
        TRY(prefix && put_source(result, prefix, model->files.items[i], err));
    }
    return true;
}

bool result_close(Result *result, Error *err) {
    if (!result)
        return true;
    Handles handles = handles_for_writing(result->path, err);
    bool ok = true;
    for (size_t i = 0; i < result->groups.count; i++)
        ok = group_close(&handles, &result->groups.items[i], ok);
    herr_t status = H5Fclose(result->file);
    result->file = H5I_INVALID_HID;
    return ok && checked(&handles, status);
}

void result_abandon(Result *result) {
    Error ignored;
    if (result && result->file >= 0)
        (void)!result_close(result, &ignored);
}
