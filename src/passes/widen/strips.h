// The likelihood for a CPU's vector units. Observations are taken in strips, one to a lane, and
// each statement runs for a whole strip before the next begins.
#pragma once

#include "base/source.h"

typedef struct Subject Subject;
typedef struct Member Member;

typedef struct {
    size_t observations, width;
    size_t count;                 // 0 if there are none; the last may overlap the one before
    bool takes_turns;             // some of its work is done an observation at a time
    LIST(const Member *) columns; // the fields of Data that are read from tiles, in their order
} Strips;

// Writes simrun_observe_strips, for kernels/engine/posterior/likelihood/strips.h, where that would
// gain.
MUST_USE bool strips_write(const Subject *subject, bool with_gradient, Strips *strips,
                           Source *source, Error *err);

// A tile holds a strip's rows of each column, transposed, so that its lanes lie side by side.
size_t strips_tile_bytes(const Strips *strips);
void strips_fill_tile(const Strips *strips, const void *data, size_t strip, void *tile);
