// The axes that the runs' swept values and seeds span.
#pragma once

#include "merge/runs.h"

// Fills in runs->grid, and sorts the runs along it. Refuses unless each place has exactly one.
MUST_USE bool grid_arrange(Arena *arena, Runs *runs, Error *err);
