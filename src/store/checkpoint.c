#include "store/checkpoint.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "store/disk.h"
#include "store/result_file.h"

// The checksum covers the file up to itself.
typedef struct {
    uint64_t number, checksum;
} Trailer;

uint64_t checkpoint_number(const char *path) {
    Trailer trailer;
    FILE *file = fopen(path, "rbe");
    if (!file)
        return 0;
    bool read = fseek(file, -(long)sizeof trailer, SEEK_END) == 0 &&
                fread(&trailer, sizeof trailer, 1, file) == 1;
    size_t covered = (size_t)ftell(file) - sizeof trailer.checksum;
    uint64_t checksum;
    bool is_whole = fclose(file) == 0 && read && hash_file(path, covered, &checksum) &&
                    checksum == trailer.checksum;
    return is_whole ? trailer.number : 0;
}

LatestCheckpoint checkpoint_find(const Workplace *place) {
    LatestCheckpoint latest = {0};
    for (int slot = 0; slot < CHECKPOINT_SLOTS; slot++) {
        const char *path = place->checkpoints[slot];
        uint64_t number = checkpoint_number(path);
        if (number > latest.number)
            latest = (LatestCheckpoint){path, number, latest.path, latest.damaged};
        else if (number > 0)
            latest.previous = path;
        else if (access(path, F_OK) == 0)
            latest.damaged = path;
    }
    return latest;
}

static bool write_entry(Handles *handles, hid_t file, const char *name, const void *bytes,
                        hsize_t count) {
    hid_t group, space, dataset;
    TRY(hold(handles, &group, H5Gopen2(file, "state", H5P_DEFAULT)));
    TRY(hold_space(handles, 1, &count, &space));
    TRY(hold(
        handles, &dataset,
        H5Dcreate2(group, name, H5T_NATIVE_UINT8, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)));
    return count == 0 || checked(handles, H5Dwrite(dataset, H5T_NATIVE_UINT8, H5S_ALL, H5S_ALL,
                                                   H5P_DEFAULT, bytes));
}

bool checkpoint_put(Result *draft, const char *name, const void *bytes, size_t count, Error *err) {
    Handles handles = handles_for_writing(draft->path, err);
    return handles_close(&handles, write_entry(&handles, draft->file, name, bytes, count));
}

bool checkpoint_begin(Arena *arena, const Workplace *place, Result **draft, Error *err) {
    TRY(result_create(arena, place->draft, draft, err));
    Handles handles = handles_for_writing(place->draft, err);
    hid_t group;
    TRY(handles_close(&handles, hold(&handles, &group,
                                     H5Gcreate2((*draft)->file, "state", H5P_DEFAULT, H5P_DEFAULT,
                                                H5P_DEFAULT))));
    return result_set_count(*draft, "checkpoint_format", CHECKPOINT_FORMAT, err);
}

static bool append(const char *path, uint64_t word) {
    FILE *file = fopen(path, "r+be");
    TRY(file);
    bool written = fseek(file, 0, SEEK_END) == 0 && fwrite(&word, sizeof word, 1, file) == 1;
    return fclose(file) == 0 && written;
}

bool checkpoint_close_draft(Result *draft, const Workplace *place, uint64_t number, Error *err) {
    uint64_t checksum;
    TRY(result_close(draft, err));
    return (append(place->draft, number) && hash_file(place->draft, SIZE_MAX, &checksum) &&
            append(place->draft, checksum)) ||
           fail_to_write(place->draft, err);
}

bool checkpoint_commit(Result *draft, const Workplace *place, uint64_t number, Error *err) {
    const char *path = place->checkpoints[number % CHECKPOINT_SLOTS];
    return checkpoint_close_draft(draft, place, number, err) &&
           (rename_durably(place->draft, path) || fail_to_write(path, err));
}

typedef struct {
    const char *name;
    Blob blob;
} MadeEntry;

struct Checkpoint {
    const char *path;
    hid_t file;
    uint64_t format;
    Arena memory; // until it is closed
    LIST(MadeEntry) made;
};

static bool open_file(Handles *handles, Checkpoint *checkpoint) {
    hid_t attribute, access;
    // HDF5 lets a Reader have the file open too only if they agree on this.
    TRY(hold(handles, &access, H5Pcreate(H5P_FILE_ACCESS)));
    TRY(checked(handles, H5Pset_fclose_degree(access, H5F_CLOSE_STRONG)));
    checkpoint->file = H5Fopen(checkpoint->path, H5F_ACC_RDONLY, access);
    TRY(checked(handles, checkpoint->file));
    TRY(hold(handles, &attribute, H5Aopen(checkpoint->file, "checkpoint_format", H5P_DEFAULT)));
    TRY(checked(handles, H5Aread(attribute, H5T_NATIVE_UINT64, &checkpoint->format)));
    return checkpoint->format <= CHECKPOINT_FORMAT ||
           refuse(handles->err, (Origin){.file = checkpoint->path},
                  "this checkpoint has format %ju, and this simrun knows formats up to %d; use a "
                  "newer simrun",
                  (uintmax_t)checkpoint->format, CHECKPOINT_FORMAT);
}

bool checkpoint_open(Arena *arena, const char *path, Checkpoint **checkpoint, Error *err) {
    TRY(NEW(arena, *checkpoint, 1, err));
    **checkpoint = (Checkpoint){.path = path, .file = H5I_INVALID_HID};
    Handles handles = handles_for_reading(path, err);
    return handles_close(&handles, open_file(&handles, *checkpoint));
}

uint64_t checkpoint_format(const Checkpoint *checkpoint) {
    return checkpoint->format;
}

static const Blob *find_made(const Checkpoint *checkpoint, const char *name) {
    for (size_t i = checkpoint->made.count; i-- > 0;)
        if (strcmp(checkpoint->made.items[i].name, name) == 0)
            return &checkpoint->made.items[i].blob;
    return NULL;
}

void *checkpoint_make(Checkpoint *checkpoint, const char *name, size_t count, Error *err) {
    MadeEntry entry = {name, {arena_alloc(&checkpoint->memory, count, 1, err), count}};
    return entry.blob.bytes && LIST_PUSH(&checkpoint->memory, &checkpoint->made, entry, err)
               ? entry.blob.bytes
               : NULL;
}

bool checkpoint_has(const Checkpoint *checkpoint, const char *name) {
    char path[256];
    snprintf(path, sizeof path, "state/%s", name);
    return find_made(checkpoint, name) || H5Lexists(checkpoint->file, path, H5P_DEFAULT) > 0;
}

static bool open_entry(Handles *handles, const Checkpoint *checkpoint, const char *name,
                       hid_t *dataset, size_t *count) {
    hid_t group, space;
    TRY(hold(handles, &group, H5Gopen2(checkpoint->file, "state", H5P_DEFAULT)));
    TRY(hold(handles, dataset, H5Dopen2(group, name, H5P_DEFAULT)));
    TRY(hold(handles, &space, H5Dget_space(*dataset)));
    hssize_t points = H5Sget_simple_extent_npoints(space);
    *count = (size_t)points;
    return checked(handles, points);
}

static bool read_entry(Handles *handles, hid_t dataset, size_t count, void *bytes) {
    return count == 0 || checked(handles, H5Dread(dataset, H5T_NATIVE_UINT8, H5S_ALL, H5S_ALL,
                                                  H5P_DEFAULT, bytes));
}

static bool check_size(const Checkpoint *checkpoint, const char *name, size_t stored, size_t count,
                       Error *err) {
    return stored == count ||
           refuse(err, (Origin){.file = checkpoint->path},
                  "'%s' has %zu bytes here, and this run needs %zu; resume with the simrun "
                  "that wrote it",
                  name, stored, count);
}

bool checkpoint_get(Checkpoint *checkpoint, const char *name, void *bytes, size_t count,
                    Error *err) {
    const Blob *made = find_made(checkpoint, name);
    if (made)
        return check_size(checkpoint, name, made->count, count, err) &&
               (count == 0 || memcpy(bytes, made->bytes, count));
    Handles handles = handles_for_reading(checkpoint->path, err);
    hid_t dataset;
    size_t stored;
    bool ok = open_entry(&handles, checkpoint, name, &dataset, &stored) &&
              check_size(checkpoint, name, stored, count, err) &&
              read_entry(&handles, dataset, count, bytes);
    return handles_close(&handles, ok);
}

bool checkpoint_take(Checkpoint *checkpoint, const char *name, Blob *blob, Error *err) {
    const Blob *made = find_made(checkpoint, name);
    *blob = made ? *made : (Blob){0};
    if (made || !checkpoint_has(checkpoint, name))
        return true;
    Handles handles = handles_for_reading(checkpoint->path, err);
    hid_t dataset;
    bool ok = open_entry(&handles, checkpoint, name, &dataset, &blob->count) &&
              NEW(&checkpoint->memory, blob->bytes, blob->count, err) &&
              read_entry(&handles, dataset, blob->count, blob->bytes);
    return handles_close(&handles, ok);
}

void checkpoint_close(Checkpoint *checkpoint) {
    if (!checkpoint || checkpoint->file < 0)
        return;
    H5Fclose(checkpoint->file);
    arena_free(&checkpoint->memory);
    *checkpoint = (Checkpoint){.file = H5I_INVALID_HID};
}
