// The symmetric map I + U (S - I) U', which stretches a few orthonormal directions U by S, and
// leaves all others alone.
#pragma once

#include "base/arena.h"

enum { MOST_DIRECTIONS = 16 };

typedef struct {
    size_t dimension, count;
    double stretches[MOST_DIRECTIONS];
    double *vectors; // [MOST_DIRECTIONS][dimension]
} Directions;

// Both work in place, and do nothing if `directions` is NULL.
void directions_stretch(const Directions *directions, double *vector);
void directions_undo(const Directions *directions, double *vector);

// Entry (i, j) of the map's square, which is the identity if `directions` is NULL.
double directions_covariance(const Directions *directions, size_t i, size_t j);
