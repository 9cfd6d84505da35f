// Stops a run whose steps have become too small to sample anything, and says where.
#pragma once

#include "engine/posterior/tuner.h"

// Fails if the step size is tiny against the posterior's scale.
MUST_USE bool check_step_size(Tuner *tuner, Error *err);

// Fails if a step is lost in the rounding of a parameter's value.
MUST_USE bool check_resolution(Tuner *tuner, Error *err);
