// The values on one line of [sweep]: items, [lists] and ranges, with commas between them.
#pragma once

#include "config/config.h"

// Refuses no values, one that is repeated, and too many to multiply the `tasks` so far by.
MUST_USE bool sweep_values_read(Arena *arena, const Entry *line, size_t tasks, StringList *values,
                                Error *err);

// One spelling for all ways to write a number. Other text, which has lost its quotes, stays as it
// is.
MUST_USE const char *sweep_value_canonical(Arena *arena, const char *text, Error *err);
