// Which field, if any, weighs a result's histograms.
#pragma once

#include "store/reader.h"

// Gives `weight` of [trial] in the stored configuration, or NULL.
MUST_USE bool read_histogram_weight(Arena *arena, Reader *reader, const char **weight, Error *err);
