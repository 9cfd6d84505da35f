// The lines of an INI file, whatever its keys mean.
#pragma once

#include "base/arena.h"

enum { INI_LINE_BYTES = 1 << 16 };

typedef struct {
    const char *section;
    const char *name, *value; // both NULL for a section's heading; the value keeps its quotes
    Origin origin;
} IniLine;

typedef LIST(IniLine) IniLineList;

MUST_USE bool ini_file_read(Arena *arena, const char *path, IniLineList *lines, Error *err);
