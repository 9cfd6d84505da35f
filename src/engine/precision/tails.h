// A few typical points can miss a tail in which single precision fails, as where a probability
// rounds to 1. So the density is also followed outwards along its coordinates.
#pragma once

#include "engine/precision/densities.h"
#include "engine/precision/posteriors.h"

// `work` is that of one density. A costly one is followed along fewer coordinates, or none.
MUST_USE bool compare_tails(const TypicalPoints *points, HostDensity *single, HostDensity *exact,
                            size_t work, Error *err);
