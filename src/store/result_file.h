// What the files of this folder know of a result that is being written.
#pragma once

#include "store/group.h"
#include "store/result.h"

struct Result {
    Arena *arena;
    const char *path;
    hid_t file; // negative once closed
    int descriptor;
    LIST(Group) groups;
    Stage stage;
    Written written;
    size_t head_bytes; // once sealed
};

// Creates the file, or opens it at STAGE_REDECLARING.
MUST_USE bool result_open(Arena *arena, const char *path, Stage stage, Result **result, Error *err);

// Finds or creates the group. The pointer lasts until the next is created.
MUST_USE Group *result_group(Handles *handles, Result *result, const char *name);
