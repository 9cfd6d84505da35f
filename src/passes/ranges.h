// The values of integer expressions in lowered code, which bound its loops and size its tapes.
#pragma once

#include "passes/intervals.h"

// Unknown, for anything but an integer, and wherever a step might wrap around.
Range range_of(const Expression *expression);

// The range of `index - counter`; unknown unless the index is the counter plus or minus terms.
Range offset_from(const Expression *index, const Variable *counter);

void assume_range(const Variable *variable, Range range);

// The fields behind this pointer keep to their marks, but for those that `is_changed` flags. If
// that is NULL, any may have changed.
void assume_marks(const Variable *pointer, const bool *is_changed);
