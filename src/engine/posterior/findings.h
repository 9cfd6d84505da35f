// What warm-up found and chose, for the result.
#pragma once

#include "engine/posterior/tuner.h"

MUST_USE bool findings_write(const Tuner *tuner, Result *result, Error *err);
