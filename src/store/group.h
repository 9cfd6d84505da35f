// A netCDF-4 group: datasets whose every axis is a named coordinate of the same group.
#pragma once

#include "model/layout.h"
#include "store/library.h"

enum { MAX_STORED_RANK = H5S_MAX_RANK };

// What a declaration does. store/sealed.h tells of the last three.
typedef enum {
    STAGE_OPEN,        // creates the dataset
    STAGE_DECLARING,   // creates it, but leaves its chunks to group_allocate
    STAGE_REDECLARING, // opens it
    STAGE_SEALED,      // is a mistake
} Stage;

typedef struct {
    const char *name;
    bool is_axis, awaits_chunks;
    size_t length; // of an axis
    hid_t dataset;
    uint64_t checksum; // of an axis, or 0 until it is wanted
} Member;

typedef struct {
    Arena *arena;
    const char *name;
    hid_t id;
    LIST(Member) members;
} Group;

// The attribute of a coordinate whose labels are not a category's, and its text for each kind.
#define LABEL_KIND_ATTRIBUTE "long_name"
extern const char *const label_kind_texts[];

// What a dataset holds.
typedef struct {
    const char *name;
    hid_t type;
    int rank;
    Axis axes[MAX_STORED_RANK];
    const hsize_t *chunk; // [rank], or NULL for a contiguous dataset
    const void *fill;     // of `type`: what a contiguous dataset starts full of, or NULL
    Origin origin;
    Stage stage;
} Declaration;

// netCDF wants links and attributes in their order of creation. For files and groups.
MUST_USE bool track_creation_order(Handles *handles, hid_t properties);

MUST_USE bool group_create(Handles *handles, hid_t file, Stage stage, Group *group);

// Creates the dataset and any coordinates that it needs. The group keeps them open.
MUST_USE bool group_add(Handles *handles, Group *group, const Declaration *declaration,
                        hid_t *dataset);

// Creates a coordinate whose values the caller writes.
MUST_USE bool group_add_axis(Handles *handles, Group *group, const Declaration *declaration,
                             hid_t *dataset);

bool group_has(const Group *group, const char *name);

// Gives the datasets of STAGE_DECLARING their full length.
MUST_USE bool group_allocate(Handles *handles, Group *group);

// Cuts an axis that only chunked datasets have down to its first `length` positions.
MUST_USE bool group_shorten(Handles *handles, Group *group, const char *axis, size_t length);

// Closes everything and returns `ok`, unless closing fails.
MUST_USE bool group_close(Handles *handles, Group *group, bool ok);

// A chunk of at most this size is assembled in memory when a write covers only part of it.
enum { CHUNK_BYTES = 4 << 20, CACHE_SLOTS = 101 };
