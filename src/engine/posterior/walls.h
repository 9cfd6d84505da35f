// Whether a wall that the chains run into is the model's, or only single precision's.
#pragma once

#include "engine/posterior/tuner.h"
#include "engine/posterior/window.h"

// Fails, so that the run starts again in double, if that has a density beyond the wall.
MUST_USE bool test_walls(Tuner *tuner, const Window *window, Error *err);
