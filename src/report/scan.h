// One pass over a field's draws, which are stored with its numbers interleaved.
#pragma once

#include "report/analysis.h"

typedef struct {
    const StoredDraws *stored;
    RunShape shape;
    DrawRange subset;
    size_t threads;

    // The field's quantities, to fill their moments; NULL reads only the subset.
    Quantity *quantities;

    // Receives the subset of the field's numbers `first` to `first + count - 1`, each as
    // [chain][draw], `slot_bytes` apart.
    size_t first, count;
    char *slots;
    size_t slot_bytes;
} Scan;

MUST_USE bool scan_field(const Scan *scan, Error *err);

// Whether a field's values need doubles to be exact.
static inline bool needs_doubles(const Field *field) {
    return field->type != SCALAR_FLOAT && scalar_size(field->type) > 1;
}
