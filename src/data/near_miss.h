// A field with a DEFAULT would pass over a column that was meant for it, but spelt another way.
#pragma once

#include "data/sources.h"

// Refuses an unused name in the files that is nearly that of the field, which has no source.
MUST_USE bool near_miss_check(const DataSources *sources, const Field *field, Error *err);
