// How the terms of a likelihood are stored, so that ArviZ can match them with what was observed.
#pragma once

#include "engine/posterior/plan.h"

// The dataset of all terms.
Field pointwise_field(const Job *job);

// A flag for each observation, or NULL if none is missing. One is missing if its row of the data
// has a gap, and the model gives it no term. A gap that has a term, such as a censored reading,
// counts.
MUST_USE bool pointwise_find_missing(const Job *job, const Plan *plan, const bool **missing,
                                     Error *err);
