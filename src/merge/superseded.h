// A task that was made longer leaves its shorter result beside it, where a pattern finds both.
#pragma once

#include "merge/runs.h"

// Removes each run of which a longer one is there too, and says so.
MUST_USE bool drop_superseded(Arena *arena, Runs *runs, Error *err);
