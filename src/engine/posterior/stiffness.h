// What warm-up does about regions that are too stiff for the common step size.
#pragma once

#include "engine/posterior/tuner.h"

// Judges the divergences since the last call, and may have steps retried from now on. After the
// last call, a remedy cannot be judged again.
MUST_USE bool review_stiffness(Tuner *tuner, bool is_last, Error *err);
