// The chains' positions on the host, where every rank has them all.
#pragma once

#include "engine/posterior/chains.h"
#include "engine/ranking.h"

typedef struct {
    double *positions;   // [chain][coordinate], in free coordinates
    double *forces;      // likewise: the gradient as the metric whitens it, if the move has one
    double *log_density; // [chain]
} Points;

// Room for any number of points, or for one at each chain.
MUST_USE bool points_allocate(const Chains *chains, size_t count, Arena *arena, Points *points,
                              Error *err);
MUST_USE bool points_new(const Chains *chains, Arena *arena, Points *points, Error *err);
MUST_USE bool points_read(Chains *chains, Points *points, Error *err);

// Only the log density of each chain, with all its digits.
MUST_USE bool points_read_levels(Chains *chains, double *log_densities, Error *err);

// A new list of the chains, by their log density.
MUST_USE bool points_rank(Chains *chains, Arena *arena, Ranked **ranking, Error *err);

// New points, from `count` chains that are spread evenly over all.
MUST_USE bool points_sample(Chains *chains, size_t count, Arena *arena, Points *points, Error *err);

// A new list of those chains.
MUST_USE bool points_choose(const Chains *chains, size_t count, Arena *arena, size_t **chosen,
                            Error *err);

// Fills the first `count` points from the chains that are `chosen`.
MUST_USE bool points_pick(Chains *chains, const size_t *chosen, size_t count, Points *points,
                          Error *err);

// The same in two parts, for a caller that needs only one point at a time. `position` may be NULL.
MUST_USE bool points_fetch(Chains *chains, const size_t *chosen, size_t count, Error *err);
void points_unpack(const Chains *chains, size_t chain, double *position, double *force);

// Puts the chains at `positions`. Only points_move also evaluates them there.
MUST_USE bool points_write(Chains *chains, const double *positions, Error *err);
MUST_USE bool points_move(Chains *chains, const double *positions, Error *err);

// Any number of positions, which are made as they are needed.
typedef struct {
    size_t count;
    void (*place)(const void *context, size_t i, double *position);
    const void *context;
    double *forces; // receives them, unless NULL
} Itinerary;

// The log density at each. The chains are left as they were, but chains->old_states is overwritten.
MUST_USE bool points_evaluate(Chains *chains, Itinerary itinerary, double *log_densities,
                              Error *err);

// A LogDensities of Chains. It rounds the positions as the device has them.
MUST_USE bool points_evaluate_list(void *chains, double *positions, size_t count,
                                   double *log_densities, Error *err);
