// What the files of this folder know of a result that is being written.
#pragma once

#include "store/checksum.h"
#include "store/group.h"
#include "store/result.h"

// Seen as [row][position][item]: rows are chains, say, and positions lie along the batched axis.
struct Variable {
    Result *result;
    const char *group;
    hid_t dataset, type;
    int rank;
    hsize_t lengths[MAX_STORED_RANK];
    size_t rows, item_bytes;
    size_t chunk_rows, chunk_positions;
    Checksum checksum; // of what is written, which is never written again
};

struct Result {
    Arena *arena;
    const char *path;
    hid_t file; // negative once closed
    int descriptor;
    LIST(Group) groups;
    LIST(Variable *) variables;
    Stage stage;
    Written written;
    size_t head_bytes; // once sealed
};

// Creates the file, or opens it at STAGE_REDECLARING.
MUST_USE bool result_open(Arena *arena, const char *path, Stage stage, Result **result, Error *err);

// Sets the attributes that say how to read a dataset's values: see gaps.h.
MUST_USE bool describe_values(Handles *handles, hid_t dataset, ScalarType type, bool has_gaps);

// Finds or creates the group. The pointer lasts until the next is created.
MUST_USE Group *result_group(Handles *handles, Result *result, const char *name);
