// Long, low plateaus that lead away from the chains, where a parameter has stopped mattering.
#pragma once

#include "engine/posterior/peak.h"

// Adds those that matter to `peaks`. The chains are left where they are.
MUST_USE bool find_shelves(Tuner *tuner, Arena *arena, Peaks *peaks, Error *err);
