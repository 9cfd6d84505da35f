// Takes some fits from their start to their records, side by side on this rank's device.
#pragma once

#include "device/squad.h"
#include "engine/posterior/each/fit.h"

// `records` has room for `count` of them, from number `first` on. A fit that fails says so in its
// record, unless double precision may cure it. A request to stop ends the wave with STATUS_STOPPED.
MUST_USE bool wave_run(const FitPattern *pattern, Squad *squad, size_t first, size_t count,
                       char *records, Error *err);
