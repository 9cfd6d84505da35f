// The files that a unit includes: the model's own, and simrun's headers.
#pragma once

#include "lang/unit.h"

// Reads a file, or finds it among those read. `named_at` is where the user named it.
MUST_USE SourceFile *include_file(Unit *unit, const char *path, Origin named_at, Error *err);

// Acts on what follows #include. Sets `file` to what the unit must read next, or to NULL.
MUST_USE bool include_line(Unit *unit, TokenRange line, Origin origin, SourceFile **file,
                           Error *err);
