// Works out a sweep from its tasks' numbers and settings, for results that record no more.
#pragma once

#include "config/sweep.h"
#include "merge/runs.h"

typedef LIST(const Run *) RunList;

// The shortest sweep that numbers these runs as they are, with NULL for each value that none has.
// If none or several fit, the sweep has no keys, and ends at the highest number. Sorts the runs.
MUST_USE bool numbering_infer(Arena *arena, RunList *runs, Sweep *sweep, Error *err);
