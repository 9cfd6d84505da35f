// Checksums of a result's datasets. Each is a sum over the values, so it grows as batches are
// written and does not depend on where they begin and end. docs/guide/cluster.md gives the formula.
#pragma once

#include "store/library.h"

// A dataset that was written at once has no batched axis.
enum { NOT_BATCHED = -1 };

typedef struct {
    const char *path; // "posterior/mu"
    int axis;         // the batched one
    size_t count;     // of its positions, from the first on, that the sum covers
    uint64_t sum;
} Checksum;

typedef LIST(Checksum) ChecksumList;

// A stretch of each row of a dataset that is seen as [row][position][item].
typedef struct {
    const char *values;
    size_t rows, pitch;   // `pitch` is the bytes from one row to the next in `values`
    size_t offset, bytes; // of the stretch within a whole row of the dataset
    size_t scalar_bytes;
} Stretches;

uint64_t checksum_of(Stretches stretches);

// A line for each, as the attribute `checksums` has them.
MUST_USE const char *checksums_text(Arena *arena, const ChecksumList *list, Error *err);
MUST_USE bool checksums_parse(Arena *arena, const char *text, Origin origin, ChecksumList *list,
                              Error *err);

// NULL if the list has none for that dataset.
const Checksum *checksum_named(const ChecksumList *list, const char *path);

// The draws of each chain that the list covers.
size_t checksums_count_draws(const ChecksumList *list);

// Sets checksum->sum by reading what its other members describe.
MUST_USE bool checksum_read(Handles *handles, hid_t file, Checksum *checksum);

// The path of the first dataset that cannot be read or has other values, or NULL.
const char *checksums_find_damage(hid_t file, const ChecksumList *list, bool only_batched);

// Reads positions `first` to `first + count - 1` along `axis`, and all of every other axis.
MUST_USE bool read_positions(Handles *handles, hid_t dataset, hid_t type, int axis, size_t first,
                             size_t count, void *values);
