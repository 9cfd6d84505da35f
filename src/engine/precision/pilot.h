// Runs a few trials, worlds or chains on the host, in both precisions with the same random numbers.
#pragma once

#include "engine/job.h"

// Demands double if what they report differs by enough to matter, and otherwise confirms single.
MUST_USE bool pilot_compare(Job *job, Error *err);
