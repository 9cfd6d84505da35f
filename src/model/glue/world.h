// Generated code for the rollout kernels.
#pragma once

#include "model/model.h"

// Whether a field of World lies in its agents.
bool glue_is_of_agents(const Field *field);

// Each passes over the fields that are marked MISSING:
//   bool simrun_has_nan_Agent(const Agent *)
//   bool simrun_has_nan_World(shared const World *), if the device tests subscripts or draws
//   int simrun_first_nan(global const World *), which numbers the field, or is -1
//   bool simrun_has_nan_beside_agents(shared const World *, int step)
void glue_write_nan_tests(const Model *model, Source *source);

// The last of those tests a large array only after every so many steps.
size_t glue_steps_between_nan_tests(const Field *field);

// void simrun_clear_Metrics(Metrics *)
// void simrun_flatten_Metrics(const Metrics *, global real *numbers)
void glue_write_metrics(const Layout *metrics, Source *source);
