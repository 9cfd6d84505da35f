// How the work-items of a device share the chains' observations.
#pragma once

#include "engine/posterior/plan.h"

// Sets slices, slice_groups and group_chains. `slices` 0 is automatic, and 1 shares nothing.
MUST_USE bool sharing_choose(const Job *job, Plan *plan, size_t slices, Error *err);

// Whether work-items should serve two chains at once, given the rest of the layout.
bool sharing_is_paired(const Job *job, const Plan *plan);

// Whether nuts keeps its trees in local memory, and a warp's chains to a beat: see beats.cl.
bool sharing_is_in_beats(const Job *job, const Plan *plan);
