// Modes that lie apart from the summit, and are too narrow or too far for chains to find.
#pragma once

#include "engine/posterior/peak.h"

// Adds those that matter to `peaks`. The chains are left where they are.
MUST_USE bool find_hidden_modes(Tuner *tuner, Arena *arena, Peaks *peaks, Error *err);
