// Runs a unit's directives and expands its macros. Sizes stay names.
#pragma once

#include "lang/unit.h"

// Forgets the unit's macros and tokens.
void preprocess_start(Unit *unit);

// Adds to unit->preprocessed.
void preprocess_file(Unit *unit, SourceFile *file);

// In includes.c.

// Reads a file, or finds it among those read. `named_at` is where the user named it.
SourceFile *include_file(Unit *unit, const char *path, Origin named_at);

// Acts on what follows #include. Returns what the unit must read next, or NULL.
SourceFile *include_line(Unit *unit, TokenRange line, Origin origin);
