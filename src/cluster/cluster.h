// The processes of one job. All run the same host code on the same numbers, and each has its own
// share of the worlds on its device. Plain simrun is a cluster of one.
//
// All ranks must call a function that takes an Error, and in the same order. A rank that fails goes
// to cluster_agree instead, and the others' next call then fails with its message.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

MUST_USE bool cluster_start(Error *err);

// Ends a piece of work. If it failed anywhere, all ranks get the error of the lowest that failed.
MUST_USE bool cluster_agree(bool ok, Error *err);

// Agrees for the last time.
MUST_USE bool cluster_finish(bool ok, Error *err);

// Comes after the root's last word, since a launcher ends all ranks once one exits with an error.
// Does nothing without cluster_start.
MUST_USE bool cluster_leave(Error *err);

// While this is set, the rank is a cluster of one, for work that is its own.
void cluster_set_alone(bool is_alone);

size_t cluster_rank(void);
size_t cluster_size(void);

// Among the ranks on this machine.
size_t cluster_local_rank(void);

// The root alone writes files and speaks to the user.
static inline bool cluster_is_root(void) {
    return cluster_rank() == 0;
}

// This rank's stretch of `all` items. The stretches follow each other by rank, and start at
// multiples of `unit`. Only the root's is never empty.
typedef struct {
    size_t first, count;
    size_t all, unit;
} Share;

Share cluster_share(size_t all, size_t unit);

// One item for each rank.
static inline Share cluster_share_of_ranks(void) {
    return cluster_share(cluster_size(), 1);
}

// From the root to the others.
MUST_USE bool cluster_broadcast(void *bytes, size_t count, Error *err);

// Waits for all ranks, and so learns of any failure.
MUST_USE static inline bool cluster_meet(Error *err) {
    return cluster_broadcast(NULL, 0, err);
}

// `items` starts with the rank's own. It ends with all of them on the root, which has the room.
MUST_USE bool cluster_gather(Share share, size_t item_bytes, void *items, Error *err);

// The reverse.
MUST_USE bool cluster_scatter(Share share, size_t item_bytes, void *items, Error *err);

// Every rank has room for all items, and its own in their place.
MUST_USE bool cluster_gather_everywhere(Share share, size_t item_bytes, void *items, Error *err);

// Each value becomes the largest, or the sum, over the ranks. Neither depends on their order.
MUST_USE bool cluster_maximum(double *values, size_t count, Error *err);
MUST_USE bool cluster_sum(uint64_t *values, size_t count, Error *err);
