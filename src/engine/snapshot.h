// A run's state on its way into or out of a checkpoint. One function lists the state for both
// directions, so that they cannot drift apart. The names are part of the checkpoint's format.
// All ranks make the same calls.
#pragma once

#include "cluster/cluster.h"
#include "device/device.h"
#include "store/checkpoint.h"

typedef struct {
    bool is_loading;
    bool is_elsewhere;      // the state that is loaded is from another device or release
    Result *draft;          // the root's, when saving
    Checkpoint *checkpoint; // the root's, when loading
} Snapshot;

// What is the same on all ranks, on the host or on the device.
MUST_USE bool keep_bytes(Snapshot *snapshot, const char *name, void *bytes, size_t count,
                         Error *err);
MUST_USE bool keep_buffer(Snapshot *snapshot, const char *name, Buffer *buffer, size_t bytes,
                          Error *err);

// As keep_bytes, but an entry that is loaded may be longer.
MUST_USE bool keep_start(Snapshot *snapshot, const char *name, void *bytes, size_t count,
                         Error *err);

// True when saving. When loading, whether the state has this entry: one that an earlier release
// left may lack it.
MUST_USE bool snapshot_has(Snapshot *snapshot, const char *name, bool *has, Error *err);

#define KEEP(snapshot, name, value, err) keep_bytes(snapshot, name, &(value), sizeof(value), err)

// What the root alone has.
MUST_USE bool keep_on_root(Snapshot *snapshot, const char *name, void *bytes, size_t count,
                           Error *err);

// This rank's share of some items, on the host. All are stored in order, whatever the ranks.
MUST_USE bool keep_items(Snapshot *snapshot, const char *name, void *items, Share share,
                         size_t item_bytes, Error *err);

// The same on the device, where they lie `stride` bytes apart.
MUST_USE bool keep_shares(Snapshot *snapshot, const char *name, Buffer *buffer, Share share,
                          size_t item_bytes, size_t stride, Error *err);

// What only the same rank can take back, in a job that is divided in the same way.
MUST_USE bool keep_own_count(Snapshot *snapshot, const char *name, size_t *count, Error *err);
MUST_USE bool keep_own_buffer(Snapshot *snapshot, const char *name, Buffer *buffer, size_t bytes,
                              Error *err);

// Clears `is_same` if the run that saved was elsewhere, or had another number of ranks or another
// `room` on each.
MUST_USE bool keep_division(Snapshot *snapshot, size_t room, bool *is_same, Error *err);
