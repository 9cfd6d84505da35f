// What the density does along the straight lines between regions.
#pragma once

#include "engine/posterior/regions.h"

// Marks the regions that a valley divides from the first.
MUST_USE bool find_valleys(Tuner *tuner, Regions *regions, Error *err);

// Far out, the terms of a density may cancel and leave only their rounding, as differences of
// lgamma do. A chain that leaps there seems to have found the best mode of all. Such a region loses
// its mass.
MUST_USE bool discount_rounding(Tuner *tuner, Regions *regions, Error *err);
