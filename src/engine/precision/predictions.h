// Runs a posterior's `predict` in both precisions, with the same random numbers.
#pragma once

#include "engine/precision/densities.h"
#include "engine/precision/posteriors.h"

// Demands double if single changes a real of Predicted. A `predict` that is too costly passes.
MUST_USE bool compare_predictions(const TypicalPoints *points, HostDensity *single,
                                  HostDensity *exact, Error *err);
