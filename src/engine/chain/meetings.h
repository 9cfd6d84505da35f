// Where a model calls sync_lanes().
#pragma once

#include "model/model.h"

// Refuses a call that a hook of one lane can reach: it would wait for ever, or race.
// `are_fixed` says that every sweep makes the same calls, as far as the source plainly shows.
MUST_USE bool check_meetings(const Model *model, bool *are_fixed, Error *err);
