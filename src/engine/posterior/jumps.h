// Recognises a density that jumps, so that no step is small enough to keep the energy.
#pragma once

#include "engine/posterior/tuner.h"

// Whether the gradient fails to account for the density's change between the chains' positions.
MUST_USE bool find_jump(Tuner *tuner, bool *has_jump, Error *err);
