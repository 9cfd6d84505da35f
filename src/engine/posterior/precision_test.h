// Tests single precision where the chains stand, if `precision = auto` has left that open.
#pragma once

#include "engine/posterior/tuner.h"
#include "engine/precision/posteriors.h"

// Fails if double is needed, and the run then starts again in double. All ranks call it.
// It is quick and forgiving until it `is_final`, after warm-up.
MUST_USE bool test_precision(Tuner *tuner, bool is_final, Error *err);

// Only its first step, for a caller that compares the precisions later.
MUST_USE bool choose_typical_points(Tuner *tuner, bool is_final, Arena *arena,
                                    TypicalPoints *points, Error *err);

// A test of a position at which the density came out NaN.
MUST_USE bool test_precision_of_nan(Tuner *tuner, const double *position, Error *err);
