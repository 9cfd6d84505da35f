// The parts of a check. Each reports to bench->out, and refuses a model that is at fault.
// One that can test nothing says why, through workbench_pass_over.
#pragma once

#include "check/workbench.h"

// In overview.c: the sizes and their sources; the memory and disk that the run needs.
MUST_USE bool check_sizes(Workbench *bench, Error *err);
MUST_USE bool check_needs(Workbench *bench, Error *err);

// In oclgrind.c: overruns, races and unequal meetings, on a simulated device.
MUST_USE bool check_on_oclgrind(Workbench *bench, Error *err);

// In sample.c: subscripts, fail_run and numbers that are not finite, on the real device.
MUST_USE bool check_sample(Workbench *bench, Error *err);

// In gradients.c.
MUST_USE bool check_gradient(Workbench *bench, Error *err);

// In sampler.c: the very program that a posterior runs.
MUST_USE bool check_sampler(Workbench *bench, Error *err);

// In variants.c: the same worlds, built in other ways.
MUST_USE bool check_spaces(Workbench *bench, Error *err);
MUST_USE bool check_precision(Workbench *bench, Error *err);
