// Sorts rows of figures into fronts. One row dominates another if it is as high in every objective,
// and higher in some.
#pragma once

#include "engine/world/optimizers/optimizer.h"

typedef struct {
    size_t *order;    // [count]: the rows by their objectives, the first of which falls
    size_t *fronts;   // [count], by row: 0 if nothing dominates it. Rows that failed have NO_ROW
    double *crowding; // [count], by row: the room around it in its front
    bool *repeats;    // [count], by row: an earlier row has the same objectives, and all the room
} Fronts;

MUST_USE bool pareto_sort(Arena *arena, const Problem *problem, const double *means, size_t count,
                          Fronts *fronts, Error *err);
