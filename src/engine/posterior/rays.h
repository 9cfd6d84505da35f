// Profiles of a posterior: one coordinate is carried outwards from the centre, and the others
// follow the ridge. All rays are evaluated together, and the chains are left where they are.
#pragma once

#include "engine/posterior/points.h"
#include "engine/posterior/tuner.h"

// A guide sets out from the centre and keeps to the ridge. A few chains go beside it as probes, and
// their densities weigh the slice that they reach.
enum { PROBES = 3, GUIDE = PROBES, PARTY };

typedef struct {
    size_t coordinate;
    double sign;
    bool is_open;         // the caller closes a ray to follow it no farther
    double *guide, *last; // positions: now, and at the distance before
    double density;       // of the coordinate there, for each standard deviation; it is rough
    double *direction;    // see metric_direction
    double *force,
        height;  // on the guide, within its slice, and the level that this is the slope of
    double step; // the share of Newton's that served best
} Ray;

typedef struct {
    Tuner *tuner;
    Arena *arena;
    size_t dimension;
    LIST(Ray) list;
    double distance, last_distance; // in standard deviations
    Points start;                   // of the party
    Points reached;                 // [chosen ray][PARTY]
    Ray **chosen;                   // for the present evaluation
    double spread; // of the probes about the guide, over the chains' about the centre
    double *scratch;
} Rays;

// There must be at least PARTY chains.
MUST_USE bool rays_open(Tuner *tuner, Arena *arena, Rays *rays, Error *err);

// Only before the first rays_extend.
MUST_USE bool rays_add(Rays *rays, size_t coordinate, double sign, Error *err);

// Takes each open ray straight on to `distance`, and then back to its ridge by at most so many
// steps.
MUST_USE bool rays_extend(Rays *rays, double distance, int corrections, Error *err);
