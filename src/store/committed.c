#include "store/committed.h"

#include <string.h>

#include "base/numbers.h"
#include "base/spelling.h"
#include "store/format_1.h"
#include "store/reading.h"
#include "store/result_file.h"

// Coordinates are written as their datasets are declared, so they are read back, once.
static bool list_coordinates(Handles *handles, Result *result, Group *group, Arena *arena,
                             ChecksumList *list) {
    for (Member *axis = group->members.items; axis != LIST_END(group->members); axis++) {
        if (!axis->is_axis)
            continue;
        Checksum checksum = {arena_printf(arena, handles->err, "%s/%s", group->name, axis->name),
                             NOT_BATCHED, 1, axis->checksum};
        TRY(checksum.path && (axis->checksum || checksum_read(handles, result->file, &checksum)));
        axis->checksum = checksum.sum;
        TRY(LIST_PUSH(arena, list, checksum, handles->err));
    }
    return true;
}

bool committed_list(Arena *arena, const Result *result, ChecksumList *list, Error *err) {
    *list = (ChecksumList){0};
    for (size_t i = 0; i < result->variables.count; i++)
        TRY(result->variables.items[i]->checksum.count == 0 ||
            LIST_PUSH(arena, list, result->variables.items[i]->checksum, err));
    return true;
}

static bool describe(Result *result, Result *record, Arena *scratch, Error *err) {
    ChecksumList list;
    Handles handles = handles_for_writing(result->path, err);
    TRY(committed_list(scratch, result, &list, err));
    for (size_t i = 0; i < result->groups.count; i++)
        TRY(list_coordinates(&handles, result, &result->groups.items[i], scratch, &list));
    const char *text = checksums_text(scratch, &list, err);
    return text && result_set_text(record, "checksums", text, err);
}

bool committed_describe(Result *result, Result *record, Error *err) {
    Arena scratch = {0};
    bool ok = !result || describe(result, record, &scratch, err);
    arena_free(&scratch);
    return ok;
}

void committed_adopt(Result *result, const ChecksumList *checksums) {
    for (size_t i = 0; i < result->variables.count; i++) {
        Checksum *own = &result->variables.items[i]->checksum;
        const Checksum *stored = checksum_named(checksums, own->path);
        if (stored)
            *own = (Checksum){own->path, own->axis, stored->count, stored->sum};
    }
}

static bool copy_batches(Handles *handles, hid_t dataset, Variable *variable, size_t end,
                         void *values) {
    for (size_t first = 0, count; first < end; first += count) {
        count = min_size(variable->chunk_positions, end - first);
        TRY(read_positions(handles, dataset, variable->type, variable->checksum.axis, first, count,
                           values));
        TRY(result_write(variable, first, count, values, handles->err));
    }
    return true;
}

static bool has_shape_of(Handles *handles, hid_t dataset, const Variable *variable) {
    hid_t space;
    hsize_t lengths[MAX_STORED_RANK];
    TRY(hold(handles, &space, H5Dget_space(dataset)));
    bool fits = H5Sget_simple_extent_dims(space, lengths, NULL) == variable->rank;
    for (int k = 0; fits && k < variable->rank; k++)
        fits = k == variable->checksum.axis || lengths[k] == variable->lengths[k];
    return fits || refuse(handles->err, (Origin){.file = handles->path},
                          "/%s has another shape than this run's; go on with the simrun that "
                          "wrote it",
                          variable->checksum.path);
}

// A longer run has other batches. Without a cache, HDF5 would read those chain by chain.
static bool open_with_cache(Handles *handles, const Reader *reader, const char *path,
                            hid_t *dataset) {
    hid_t access;
    return hold(handles, &access, H5Pcreate(H5P_DATASET_ACCESS)) &&
           checked(handles, H5Pset_chunk_cache(access, CACHE_SLOTS, CHUNK_BYTES, 1)) &&
           hold(handles, dataset, H5Dopen2(reader->file, path, access));
}

static bool copy_variable(const Reader *reader, const Checksum *stored, Variable *variable,
                          Error *err) {
    Handles handles = handles_for_reading(reader->path, err);
    Arena scratch = {0};
    hid_t dataset;
    void *values = arena_alloc(&scratch, variable->rows * variable->chunk_positions,
                               variable->item_bytes, err);
    bool ok = values && open_with_cache(&handles, reader, stored->path, &dataset) &&
              has_shape_of(&handles, dataset, variable) &&
              copy_batches(&handles, dataset, variable, stored->count, values);
    arena_free(&scratch);
    TRY(handles_close(&handles, ok));
    return variable->checksum.sum == stored->sum ||
           fail(err, "/%s in '%s' changed while it was read; run the same command again",
                stored->path, reader->path);
}

bool committed_copy(Result *result, const char *path, const ChecksumList *checksums,
                    const char *groups, Error *err) {
    Reader *reader = NULL;
    bool ok = true;
    for (size_t i = 0; ok && i < result->variables.count; i++) {
        Variable *variable = result->variables.items[i];
        const Checksum *stored = checksum_named(checksums, variable->checksum.path);
        if (stored && stored->axis != NOT_BATCHED &&
            (!groups || word_among(variable->group, groups)))
            ok = (reader || reader_open(result->arena, path, &reader, err)) &&
                 copy_variable(reader, stored, variable, err);
    }
    reader_close(reader);
    return ok;
}

void committed_forget(Result *result, const char *group) {
    for (size_t i = 0; result && i < result->variables.count; i++) {
        Variable *variable = result->variables.items[i];
        if (strcmp(variable->group, group) == 0)
            variable->checksum.sum = variable->checksum.count = 0;
    }
}

const char *committed_find_damage(const char *path, const ChecksumList *checksums) {
    Arena scratch = {0};
    Error ignored;
    Reader *reader = NULL;
    bool opens = reader_open(&scratch, path, &reader, &ignored);
    const char *damaged =
        checksums_find_damage(opens ? reader->file : H5I_INVALID_HID, checksums, true);
    reader_close(reader);
    arena_free(&scratch);
    return damaged;
}

bool reader_verify(Reader *reader, Error *err) {
    const char *text = "";
    ChecksumList checksums;
    Origin file = {.file = reader->path};
    TRY(reader_get_text(reader, "checksums", &text, err));
    TRY(checksums_parse(reader->arena, text, file, &checksums, err));
    const char *path = checksums_find_damage(reader->file, &checksums, false);
    TRY(*text || !reader_is_unfinished(reader) ||
        format_1_take_checksums(reader->arena, reader->unfinished.checkpoint->path, reader->path,
                                &checksums, &path, err));
    return !path ||
           refuse(err, file, "the file is damaged: /%s does not match its checksum. %s", path,
                  reader_is_unfinished(reader)
                      ? "The run's own command redoes what is lost"
                      : "Use another copy, or run the model again. If you changed the file on "
                        "purpose, delete its attribute checksums");
}

bool result_verify(const char *path, Error *err) {
    Arena scratch = {0};
    Reader *reader = NULL;
    bool ok =
        open_even_unfinished(&scratch, path, false, &reader, err) && reader_verify(reader, err);
    reader_close(reader);
    arena_free(&scratch);
    return ok;
}

bool committed_measure(Reader *reader, const char *group, const char *name, int axis, size_t count,
                       Checksum *checksum, Error *err) {
    Handles handles = handles_for_reading(reader->path, err);
    *checksum = (Checksum){arena_printf(reader->arena, err, "%s/%s", group, name), axis, count, 0};
    return checksum->path && checksum_read(&handles, reader->file, checksum);
}
