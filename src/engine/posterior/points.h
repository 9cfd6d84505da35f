// The chains' positions on the host, where every rank has them all.
#pragma once

#include "engine/posterior/chains.h"

typedef struct {
    double *positions;   // [chain][coordinate], in free coordinates
    double *forces;      // likewise: the gradient as the metric whitens it, if the move has one
    double *log_density; // [chain]
} Points;

MUST_USE bool points_new(const Chains *chains, Arena *arena, Points *points, Error *err);
MUST_USE bool points_read(Chains *chains, Points *points, Error *err);

// Moves the chains to `positions`, and evaluates them there.
MUST_USE bool points_move(Chains *chains, const double *positions, Error *err);

// The log density at any number of positions. The chains are left as they were.
MUST_USE bool points_evaluate(Chains *chains, const double *positions, size_t count,
                              double *log_densities, Error *err);
