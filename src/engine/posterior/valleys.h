// What the density does between regions.
#pragma once

#include "engine/posterior/regions.h"

// Marks the regions that a valley divides from the first, along a straight line.
MUST_USE bool find_valleys(Tuner *tuner, Regions *regions, Error *err);

// After that, finds for each region the first one that no valley divides it from.
MUST_USE bool group_by_valleys(Tuner *tuner, const Regions *regions, size_t *firsts, Error *err);

// A straight line also dips where it cuts across the bend of one curved mode. This takes the mark
// from `to` if some path avoids the valley.
MUST_USE bool confirm_valley(Tuner *tuner, const Region *from, Region *to, Error *err);

// Far out, the terms of a density may cancel and leave only their rounding, as differences of
// lgamma do. A chain that leaps there seems to have found the best mode of all.
MUST_USE bool rises_by_rounding(Tuner *tuner, const Region *from, const Region *to, bool *is_rough,
                                Error *err);

// Such a region loses its mass.
MUST_USE bool discount_rounding(Tuner *tuner, Regions *regions, Error *err);
