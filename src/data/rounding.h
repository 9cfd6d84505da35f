// How much of a field's spread is lost when its values are rounded to float.
#pragma once

#include "model/layout.h"

// Start zeroed.
typedef struct {
    double count, mean;
    double squared_deviations, squared_errors; // sums
} Rounding;

// `exact` is finite.
void rounding_add(Rounding *rounding, double exact);

// Warns if the errors' root mean square is over 1% of the values' standard deviation.
void rounding_warn(const Rounding *rounding, const Field *field);
