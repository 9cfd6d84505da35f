// When a regression's linear predictors go to the tensor cores.
#pragma once

#include "engine/posterior/plan.h"

// Whether the model should be searched for a predictor.
bool tensor_is_considered(const Job *job, bool gradients);

// Sets plan->uses_tensor_cores. Follows plan_write_model.
void tensor_choose(const Job *job, Plan *plan);

// Warns a run that asked for tensor cores, and does not get them.
void tensor_explain(const Job *job, const Plan *plan);

// Whether they should serve a chain that has a work-group, as far as the plain forms tell.
bool tensor_suits_group(const Job *job, const Plan *plan);
