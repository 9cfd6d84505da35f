// Finds the funnels whose necks may hold some of the mass, so that their chains can be rescaled.
#pragma once

#include "engine/posterior/tuner.h"

// Fills tuner->funnels, unless it has some already. The chains are left where they are.
MUST_USE bool find_funnels(Tuner *tuner, Error *err);

MUST_USE bool funnels_keep(Funnels *funnels, size_t dimension, Snapshot *snapshot, Error *err);
