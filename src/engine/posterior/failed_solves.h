// A posterior rejects a point where ode_solve fails, and counts it as a NaN. These name the line.
#pragma once

#include "engine/posterior/chains.h"
#include "engine/snapshot.h"

MUST_USE bool failed_solves_keep(Chains *chains, Snapshot *snapshot, Error *err);

// As "m.cl:8: ode_solve failed, as ...", or empty.
MUST_USE const char *failed_solves_name(Chains *chains, bool while_sampling, Error *err);

// Sets the result's attribute, from the failures while sampling.
MUST_USE bool failed_solves_describe(Chains *chains, Error *err);

// Appends a line to a message, if a solve has failed before sampling.
MUST_USE bool failed_solves_append(Chains *chains, Error *err);
