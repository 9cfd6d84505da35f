// Joins finished results of one model: runs that differ in seed are pooled, and the points of a
// sweep are stacked.
#pragma once

#include "base/arena.h"

MUST_USE bool merge_results(Arena *arena, const StringList *inputs, const char *output,
                            bool overwrite, Error *err);
