// The copy of a regression's design matrix that the tensor cores read.
#pragma once

#include "engine/posterior/chains.h"

size_t design_bytes(const Job *job, const Plan *plan);

// Fills chains->tiles from the prepared data.
MUST_USE bool design_lay_out(Chains *chains, Error *err);

// Not if one entry dwarfs many others, as a code such as 1e30 for a gap does.
MUST_USE bool design_is_exact(Chains *chains, bool *is_exact, Error *err);
