// One pass over the draws of some neighbouring quantities. A field's numbers are stored
// interleaved, and the pass sorts them out into a slot for each quantity.
#pragma once

#include "diagnostics/analysis.h"

// Each slot holds floats or doubles, as its quantity needs.
typedef struct {
    char *items;
    size_t slot_bytes;
} Slots;

MUST_USE bool slots_create(Arena *arena, const Analysis *analysis, size_t count, size_t draws,
                           Slots *slots, Error *err);

typedef struct {
    Analysis *analysis;
    size_t first, count; // quantities
    size_t threads;
    DrawRange range;   // of adjacent chains
    bool sums_moments; // needs the range to be the whole run

    // A slot receives one draw, at random, from each whole stretch of this many. The stretches run
    // chain by chain through the range.
    size_t stratum;
    Slots slots;
} Scan;

MUST_USE bool scan_quantities(const Scan *scan, Error *err);

// The draw that stands for one of those stretches, counted from the start of the first.
size_t draw_of_stratum(size_t number, size_t stratum);

static inline DrawRange whole_run(RunShape shape) {
    return (DrawRange){0, shape.chains, 1, 0, shape.draws};
}

// Whether a field's values need doubles to be exact.
static inline bool needs_doubles(const Field *field) {
    return field->type != SCALAR_FLOAT && scalar_size(field->type) > 1;
}

bool any_needs_doubles(const Analysis *analysis);

static inline Reals slot_of(Slots slots, size_t slot, const Quantity *quantity) {
    return (Reals){slots.items + slot * slots.slot_bytes, needs_doubles(quantity->field)};
}
