// [evolve] descriptors, cells and objectives: the figures that an optimizer goes by.
#pragma once

#include "engine/world/optimizers/optimizer.h"
#include "model/model.h"

// Sets the problem's criteria from the one of those keys that its optimizer uses, if any.
// `figures` describes a row of them.
MUST_USE bool criteria_read(const Model *model, const Config *config, const Layout *figures,
                            Problem *problem, Error *err);
