// Fits the shape that an array has to the one that its field declares.
#pragma once

#include "data/input.h"
#include "model/model.h"

// Gives the array its field's rank, if that needs no guess. A flat list for a field with several
// axes stays flat.
MUST_USE bool shape_fit_rank(Array *array, Error *err);

// Offers the model the length of each axis, unless the array is still flat.
MUST_USE bool shape_offer(Arena *arena, const Array *array, Model *model, Error *err);

// 0 while a size in it is unknown.
size_t shape_known_length(const Model *model, const Axis *axis, bool with_defaults);

// Shapes and offers a flat array, if the lengths that the model already knows leave only one way.
MUST_USE bool shape_solve(Arena *arena, Array *array, Model *model, bool with_defaults, Error *err);

// Compares the array with its field, which is resolved.
MUST_USE bool shape_check(const Array *array, Error *err);
