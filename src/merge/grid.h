// The axes that the runs' swept values and seeds span.
#pragma once

#include "merge/runs.h"

// Fills in runs->grid, and sorts the runs along it. Refuses two in one place.
MUST_USE bool grid_arrange(Arena *arena, Runs *runs, Error *err);
