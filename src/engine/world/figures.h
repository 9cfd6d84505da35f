// A trial's figures are its fitness, and then each number of Metrics in the order of declaration.
#pragma once

#include "model/model.h"

// Refuses Metrics that are too large, or whose names the result could not tell from the Genome's.
MUST_USE bool figures_check(const Model *model, Error *err);

size_t figures_count(const Model *model);

// Describes a row of figures, all of one type, as a struct.
MUST_USE bool figures_layout(const Model *model, ScalarType type, Layout *layout, Error *err);
