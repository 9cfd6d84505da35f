#include "store/checkpoint.h"

#include <stdio.h>
#include <unistd.h>

#include "store/disk.h"
#include "store/result_file.h"

// The checksum covers the file up to itself.
typedef struct {
    uint64_t number, checksum;
} Trailer;

// False, with nothing read, unless the file is whole.
static bool read_trailer(const char *path, Trailer *trailer) {
    FILE *file = fopen(path, "rbe");
    TRY(file);
    bool read = fseek(file, -(long)sizeof *trailer, SEEK_END) == 0 &&
                fread(trailer, sizeof *trailer, 1, file) == 1;
    size_t covered = (size_t)ftell(file) - sizeof trailer->checksum;
    uint64_t checksum;
    return fclose(file) == 0 && read && hash_file(path, covered, &checksum) &&
           checksum == trailer->checksum;
}

LatestCheckpoint checkpoint_find(const Workplace *place) {
    LatestCheckpoint latest = {0};
    for (int slot = 0; slot < CHECKPOINT_SLOTS; slot++) {
        const char *path = place->checkpoints[slot];
        Trailer trailer;
        if (access(path, F_OK) != 0)
            continue;
        if (!read_trailer(path, &trailer))
            latest.damaged = path;
        else if (trailer.number > latest.number)
            latest = (LatestCheckpoint){path, trailer.number, latest.damaged};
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

bool checkpoint_commit(Result *draft, const Workplace *place, uint64_t number, Error *err) {
    const char *path = place->checkpoints[number % CHECKPOINT_SLOTS];
    uint64_t checksum;
    TRY(result_close(draft, err));
    return (append(place->draft, number) && hash_file(place->draft, SIZE_MAX, &checksum) &&
            append(place->draft, checksum) && rename_durably(place->draft, path)) ||
           fail_to_write(path, err);
}

struct Checkpoint {
    Arena *arena;
    const char *path;
    hid_t file;
};

static bool open_file(Handles *handles, Checkpoint *checkpoint) {
    hid_t attribute;
    uint64_t format;
    checkpoint->file = H5Fopen(checkpoint->path, H5F_ACC_RDONLY, H5P_DEFAULT);
    TRY(checked(handles, checkpoint->file));
    TRY(hold(handles, &attribute, H5Aopen(checkpoint->file, "checkpoint_format", H5P_DEFAULT)));
    TRY(checked(handles, H5Aread(attribute, H5T_NATIVE_UINT64, &format)));
    return format <= CHECKPOINT_FORMAT ||
           refuse(handles->err, (Origin){checkpoint->path, 0},
                  "this checkpoint has format %ju, and this simrun knows formats up to %d; use a "
                  "newer simrun",
                  (uintmax_t)format, CHECKPOINT_FORMAT);
}

bool checkpoint_open(Arena *arena, const char *path, Checkpoint **checkpoint, Error *err) {
    TRY(NEW(arena, *checkpoint, 1, err));
    **checkpoint = (Checkpoint){arena, path, H5I_INVALID_HID};
    Handles handles = handles_for_reading(path, err);
    return handles_close(&handles, open_file(&handles, *checkpoint));
}

bool checkpoint_has(const Checkpoint *checkpoint, const char *name) {
    char path[256];
    snprintf(path, sizeof path, "state/%s", name);
    return H5Lexists(checkpoint->file, path, H5P_DEFAULT) > 0;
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

bool checkpoint_get(Checkpoint *checkpoint, const char *name, void *bytes, size_t count,
                    Error *err) {
    Handles handles = handles_for_reading(checkpoint->path, err);
    hid_t dataset;
    size_t stored;
    bool ok = open_entry(&handles, checkpoint, name, &dataset, &stored) &&
              (stored == count ||
               refuse(err, (Origin){checkpoint->path, 0},
                      "'%s' has %zu bytes here, and this run needs %zu; resume with the simrun "
                      "that wrote it",
                      name, stored, count)) &&
              read_entry(&handles, dataset, count, bytes);
    return handles_close(&handles, ok);
}

const char *checkpoint_get_text(Checkpoint *checkpoint, const char *name, Error *err) {
    Handles handles = handles_for_reading(checkpoint->path, err);
    hid_t dataset;
    size_t count;
    char *text = NULL;
    bool ok = open_entry(&handles, checkpoint, name, &dataset, &count) &&
              NEW(checkpoint->arena, text, count + 1, err) &&
              read_entry(&handles, dataset, count, text);
    return handles_close(&handles, ok) ? text : NULL;
}

void checkpoint_close(Checkpoint *checkpoint) {
    if (!checkpoint || checkpoint->file < 0)
        return;
    H5Fclose(checkpoint->file);
    checkpoint->file = H5I_INVALID_HID;
}
