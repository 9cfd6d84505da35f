// What a tempered run learns at each beta of its ladder. The chains' ladders are independent, so
// the errors come from their spread.
#pragma once

#include "engine/chain/sweeper.h"

// Fills /tempering, and the attributes of the free energy and the round trips.
MUST_USE bool thermodynamics_store(const Sweeper *sweeper, Error *err);
