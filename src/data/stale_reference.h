// Finds a line under [data] that still names an old file, after [model] data has moved to a new
// one.
#pragma once

#include "data/sources.h"

// Such a line would pair one file's rows with another's, which no size shows if they are as many.
// It is refused where the data are meant to have changed, and draws a warning elsewhere.
MUST_USE bool stale_reference_check(const DataSources *sources, const Config *config, Error *err);
