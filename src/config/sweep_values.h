// The values on one line of [sweep]: items, [lists] and ranges, with commas between them.
#pragma once

#include "config/config.h"

// Refuses more than `most` values, none at all, and one that is repeated.
MUST_USE bool sweep_values_read(Arena *arena, const Entry *line, size_t most, StringList *values,
                                Error *err);
