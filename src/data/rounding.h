// What a field of Data loses when its values are rounded to float.
#pragma once

#include "model/layout.h"

// Start zeroed.
typedef struct {
    double count, mean;
    double squared_deviations, squared_errors; // sums
    double altered; // the first value that no reader would take its float for, or 0
} Rounding;

// `exact` is finite.
void rounding_add(Rounding *rounding, double exact);

// Says how single precision fails the field, unless `*loss` is set already or nothing is lost.
MUST_USE bool rounding_describe(Arena *arena, const Rounding *rounding, const Field *field,
                                const char **loss, Error *err);

// For a user who has asked for single. Warns if they lose 1% of the values' spread.
void rounding_warn(const Rounding *rounding, const Field *field);
