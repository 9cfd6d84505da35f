// /mean_of_run: where a sweep's seeds are pooled, each run's own means, which show how seeds
// differ.
#pragma once

#include "merge/plan.h"

MUST_USE bool write_run_means(const MergePlan *plan, Result *result, Error *err);
