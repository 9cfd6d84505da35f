// Writes a file under a passing name and then renames it, so that a kill or a full disk leaves
// whatever was there.
#pragma once

#include "base/arena.h"

// Replaces the file that `path` leads to, which keeps its permissions and any symbolic links to it,
// or else makes a new one. The caller has made sure that what is there may be lost.
MUST_USE bool file_write_whole(const char *path, const char *bytes, size_t length, Error *err);

// Whether the file can be read, and begins with this text.
bool file_starts_with(const char *path, const char *start);
