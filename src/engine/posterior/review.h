// Finds the chains that are stuck, or far from the rest in density, during warm-up.
#pragma once

#include "engine/posterior/tuner.h"
#include "engine/posterior/window.h"

bool review_is_stuck(const Window *window, size_t chain);

// Has adaptation ignore such chains until the next review, and notes whether the rest still climb.
MUST_USE bool review_chains(Tuner *tuner, const Window *window, Arena *scratch, Error *err);

// The median of the chains' own step sizes.
MUST_USE bool review_typical_step(Chains *chains, double *step, Error *err);
