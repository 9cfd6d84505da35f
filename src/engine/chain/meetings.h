// Where a model may call sync_lanes().
#pragma once

#include "model/model.h"

// Refuses a call that a hook of one lane can reach: it would wait for ever, or race.
MUST_USE bool check_meetings(const Model *model, Error *err);
