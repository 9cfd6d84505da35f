// A checkpoint is a small result, which describes the run so far, with the run's state as named
// bytes in /state. A trailer after the HDF5 data holds its number and a checksum of all before it.
#pragma once

#include "store/result.h"
#include "store/workplace.h"

enum { CHECKPOINT_FORMAT = 2 };

typedef struct {
    const char *path;     // NULL if there is none
    uint64_t number;      // from 1
    const char *previous; // the one before it, if that is whole too
    const char *damaged;  // a checkpoint that failed its checksum, or NULL
} LatestCheckpoint;

// The latest that is whole. Changes nothing.
LatestCheckpoint checkpoint_find(const Workplace *place);

// Its number, or 0 unless the file is a whole checkpoint.
uint64_t checkpoint_number(const char *path);

// The caller fills `draft` as any result, and with checkpoint_put.
MUST_USE bool checkpoint_begin(Arena *arena, const Workplace *place, Result **draft, Error *err);
MUST_USE bool checkpoint_put(Result *draft, const char *name, const void *bytes, size_t count,
                             Error *err);

// Closes, syncs and renames it over the checkpoint before the last.
MUST_USE bool checkpoint_commit(Result *draft, const Workplace *place, uint64_t number, Error *err);

// Closes it, and leaves it as place->draft for store/final_state.h.
MUST_USE bool checkpoint_close_draft(Result *draft, const Workplace *place, uint64_t number,
                                     Error *err);

typedef struct Checkpoint Checkpoint;

// Refuses a format that this version does not know.
MUST_USE bool checkpoint_open(Arena *arena, const char *path, Checkpoint **checkpoint, Error *err);

uint64_t checkpoint_format(const Checkpoint *checkpoint);

bool checkpoint_has(const Checkpoint *checkpoint, const char *name);

// Refuses an entry that is absent, or not of `count` bytes.
MUST_USE bool checkpoint_get(Checkpoint *checkpoint, const char *name, void *bytes, size_t count,
                             Error *err);

typedef struct {
    char *bytes; // NULL for an entry that is absent
    size_t count;
} Blob;

// An entry of any size, which lasts until the checkpoint is closed.
MUST_USE bool checkpoint_take(Checkpoint *checkpoint, const char *name, Blob *blob, Error *err);

// For migrations. Makes zeroed room for an entry, which takes the place of any that the file has.
// The file stays as it is.
MUST_USE void *checkpoint_make(Checkpoint *checkpoint, const char *name, size_t count, Error *err);

// Accepts NULL.
void checkpoint_close(Checkpoint *checkpoint);
