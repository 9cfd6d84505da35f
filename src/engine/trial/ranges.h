// The histograms whose ends the [histogram] section sets.
#pragma once

#include "engine/trial/plan.h"

// Gives edges[field][bins + 1], which are all 0 for the other fields. They are the very reals that
// the device compares with.
MUST_USE bool ranges_read(const Job *job, const TrialPlan *plan, double **edges, Error *err);
