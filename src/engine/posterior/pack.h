// The layout in which a CPU evaluates eight chains at once, with one in each lane of its vectors.
#pragma once

#include "engine/posterior/plan.h"

// Sets plan->in_packs, and may raise an automatic number of chains to fill the packs.
MUST_USE bool pack_choose(const Job *job, Plan *plan, bool has_gradient, Error *err);
