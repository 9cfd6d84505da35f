// A checkpoint is a small result, which describes the run so far, with the run's state as named
// bytes in /state. A trailer after the HDF5 data holds its number and a checksum of all before it.
#pragma once

#include "store/result.h"
#include "store/workplace.h"

enum { CHECKPOINT_FORMAT = 1 };

typedef struct {
    const char *path;    // NULL if there is none
    uint64_t number;     // from 1
    const char *damaged; // a checkpoint that failed its checksum, or NULL
} LatestCheckpoint;

// The latest that is whole. Changes nothing.
LatestCheckpoint checkpoint_find(const Workplace *place);

// The caller fills `draft` as any result, and with checkpoint_put.
MUST_USE bool checkpoint_begin(Arena *arena, const Workplace *place, Result **draft, Error *err);
MUST_USE bool checkpoint_put(Result *draft, const char *name, const void *bytes, size_t count,
                             Error *err);

// Closes, syncs and renames it over the checkpoint before the last.
MUST_USE bool checkpoint_commit(Result *draft, const Workplace *place, uint64_t number, Error *err);

typedef struct Checkpoint Checkpoint;

// Refuses a format that this version does not know.
MUST_USE bool checkpoint_open(Arena *arena, const char *path, Checkpoint **checkpoint, Error *err);

bool checkpoint_has(const Checkpoint *checkpoint, const char *name);

// Refuses an entry that is absent, or not of `count` bytes.
MUST_USE bool checkpoint_get(Checkpoint *checkpoint, const char *name, void *bytes, size_t count,
                             Error *err);
MUST_USE const char *checkpoint_get_text(Checkpoint *checkpoint, const char *name, Error *err);

// Accepts NULL.
void checkpoint_close(Checkpoint *checkpoint);
