// A netCDF-4 group: datasets whose every axis is a named coordinate of the same group.
#pragma once

#include "model/layout.h"
#include "store/library.h"

enum { MAX_STORED_RANK = MAX_RANK + 2 };

typedef struct {
    const char *name;
    bool is_axis;
    size_t length; // of an axis
    hid_t dataset;
} Member;

typedef struct {
    Arena *arena;
    const char *name;
    hid_t id;
    LIST(Member) members;
} Group;

// What a dataset holds.
typedef struct {
    const char *name;
    hid_t type;
    int rank;
    Axis axes[MAX_STORED_RANK];
    const hsize_t *chunk; // [rank], or NULL for a contiguous dataset
    Origin origin;
} Declaration;

// netCDF wants links and attributes in their order of creation. For files and groups.
MUST_USE bool track_creation_order(Handles *handles, hid_t properties);

MUST_USE bool group_create(Handles *handles, hid_t file, Group *group);

// Creates the dataset and any coordinates that it needs. The group keeps them open.
MUST_USE bool group_add(Handles *handles, Group *group, const Declaration *declaration,
                        hid_t *dataset);

// Cuts an axis that only chunked datasets have down to its first `length` positions.
MUST_USE bool group_shorten(Handles *handles, Group *group, const char *axis, size_t length);

// Closes everything and returns `ok`, unless closing fails.
MUST_USE bool group_close(Handles *handles, Group *group, bool ok);

// A chunk of at most this size is assembled in memory when a write covers only part of it.
enum { CHUNK_BYTES = 4 << 20 };
