// The attributes by which netCDF marks missing values and packs numbers.
#pragma once

#include "data/attribute.h"
#include "data/input.h"

// Turns the array's values, as they were stored with `type` in the dataset that `variable` names,
// into those that they stand for. Missing numbers become NaN, and missing texts empty.
MUST_USE bool netcdf_decode(Arena *arena, Attribute variable, hid_t type, Array *array, Error *err);
