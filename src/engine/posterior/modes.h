// What warm-up does about a posterior's modes.
#pragma once

#include "engine/posterior/tuner.h"
#include "engine/posterior/window.h"

// If the chains kept apart during the window, drops the regions that are negligible. Starts the
// ladder if the sampler always has one, or if it may and there are several modes or a missed peak.
MUST_USE bool modes_review(Tuner *tuner, const Window *window, Error *err);

// Starts the ladder whatever the chains have found.
MUST_USE bool modes_start_tempering(Tuner *tuner, Error *err);

// Searches widely for modes, and makes the reference a mixture with a component for each.
MUST_USE bool modes_fit_reference(Tuner *tuner, Error *err);
