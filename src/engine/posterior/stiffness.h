// What warm-up does about regions that are too stiff for the common step size.
#pragma once

#include "engine/posterior/tuner.h"
#include "engine/posterior/window.h"

// Judges the divergences since the last call, and may have steps retried from now on. After the
// last call, a remedy cannot be judged again.
MUST_USE bool review_stiffness(Tuner *tuner, bool is_last, Error *err);

// Whether steps are not retried yet, but could be.
bool stiffness_may_retry(const Tuner *tuner);

// Warm-up may be too short to visit a stiff region that sampling then finds. This fails the
// attempt, so that the run starts again with retries.
MUST_USE bool stiffness_start_again(Job *job, Error *err);

// Looks for funnels to rescale. Their chains will reach the neck, so it turns on retries too.
MUST_USE bool review_necks(Tuner *tuner, Error *err);

// Turns on retries for a funnel, whose neck the chains may keep out of without ever diverging. They
// must otherwise agree, or any other difference between them would look like one.
MUST_USE bool review_funnel(Tuner *tuner, const Window *window, Error *err);
