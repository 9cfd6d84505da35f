// The copy of the data that a layout reads in an order of its own: a CPU's strips, a work-group's
// tables, or the design matrix of tensor cores.
#pragma once

#include "engine/posterior/chains.h"

size_t tiles_bytes(const Job *job, const Plan *plan);

// Fills chains->tiles from the prepared data.
MUST_USE bool tiles_lay_out(Chains *chains, Error *err);
