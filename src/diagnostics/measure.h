// Two ways to fill in the moments and figures of every quantity. Both use every draw.
#pragma once

#include "diagnostics/analysis.h"

bool misses_goal(const Analysis *analysis, const Quantity *quantity);

// Holds a quantity's draws in memory, and sorts them.
MUST_USE bool measure_by_sorting(Arena *scratch, Analysis *analysis, size_t threads, Error *err);

// Reads them twice or more, in blocks, which is quicker for each draw and takes fixed memory.
MUST_USE bool measure_by_streaming(Analysis *analysis, size_t threads, Error *err);

// Follows either, for the predictions that they found to have draws which are not finite.
MUST_USE bool measure_present(Arena *scratch, Analysis *analysis, size_t threads, Error *err);
