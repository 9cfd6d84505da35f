// What warm-up found and chose, for the result.
#pragma once

#include "engine/posterior/tuner.h"

// Why the draws cannot be trusted whatever they show, or NULL.
const char *doubt_of(const Course *course);

MUST_USE bool findings_write(const Tuner *tuner, Result *result, Error *err);
