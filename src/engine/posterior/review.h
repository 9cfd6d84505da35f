// Finds the chains that are stuck, or far less probable than the rest, during warm-up.
#pragma once

#include "engine/posterior/tuner.h"

typedef enum {
    REVIEW_SIDELINE, // adaptation ignores them until the next review
    REVIEW_RESTART,  // they become copies of sound chains
} ReviewAction;

// Judges the `transitions` made since the last review.
MUST_USE bool review_chains(Tuner *tuner, size_t transitions, ReviewAction action, Error *err);

// The median of the chains' own step sizes.
MUST_USE bool review_typical_step(Chains *chains, double *step, Error *err);
