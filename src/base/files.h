// Paths, and the opening of the user's files.
#pragma once

#include <stdio.h>

#include "base/arena.h"

// What follows the last slash.
const char *path_name(const char *path);

// The name's last dot and what follows it, or else the end of the text.
const char *path_ending(const char *path);

// `path` as seen from the folder that holds `file`; unchanged if absolute or `file` is NULL.
MUST_USE const char *path_beside(Arena *arena, const char *file, const char *path, Error *err);

// Whether both paths lead to one existing file.
bool is_same_file(const char *first, const char *second);

// Opens a text file past its byte-order mark. `named_at` is where the user named it.
MUST_USE FILE *file_open_text(const char *path, Origin named_at, Error *err);

// A whole text file of at most `limit` bytes, NUL-terminated.
MUST_USE char *file_read_text(Arena *arena, const char *path, Origin named_at, size_t limit,
                              Error *err);
