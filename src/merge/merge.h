// Joins finished results of one model: runs that differ in seed are pooled, and the points of a
// sweep are stacked.
#pragma once

#include "base/arena.h"

typedef struct {
    bool overwrite;
    bool partial; // tasks of the sweep may be missing
} MergeOptions;

MUST_USE bool merge_results(Arena *arena, const StringList *inputs, const char *output,
                            MergeOptions options, Error *err);
