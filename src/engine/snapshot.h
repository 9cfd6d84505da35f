// A run's state on its way into or out of a checkpoint. One function lists the state for both
// directions, so that they cannot drift apart. The names are part of the checkpoint's format.
// All ranks make the same calls.
#pragma once

#include "cluster/cluster.h"
#include "device/device.h"
#include "store/checkpoint.h"

typedef struct {
    bool is_loading;
    Result *draft;          // the root's, when saving
    Checkpoint *checkpoint; // the root's, when loading
} Snapshot;

// What is the same on all ranks, on the host or on the device.
MUST_USE bool keep_bytes(Snapshot *snapshot, const char *name, void *bytes, size_t count,
                         Error *err);
MUST_USE bool keep_buffer(Snapshot *snapshot, const char *name, Buffer *buffer, size_t bytes,
                          Error *err);

// True when saving. When loading, whether the state has this entry: one that an earlier release
// left may lack it.
MUST_USE bool snapshot_has(Snapshot *snapshot, const char *name, bool *has, Error *err);

#define KEEP(snapshot, name, value, err) keep_bytes(snapshot, name, &(value), sizeof(value), err)

// A buffer of [rows][share.count] items. It is stored as [rows][share.all], whatever the ranks.
MUST_USE bool keep_shares(Snapshot *snapshot, const char *name, Buffer *buffer, Share share,
                          size_t rows, size_t item_bytes, Error *err);

// What only the same rank can take back, in a job that is divided in the same way.
MUST_USE bool keep_own_count(Snapshot *snapshot, const char *name, size_t *count, Error *err);
MUST_USE bool keep_own_buffer(Snapshot *snapshot, const char *name, Buffer *buffer, size_t bytes,
                              Error *err);

// Clears `is_same` if the run that saved had another number of ranks, or another `room` on each.
MUST_USE bool keep_division(Snapshot *snapshot, size_t room, bool *is_same, Error *err);
