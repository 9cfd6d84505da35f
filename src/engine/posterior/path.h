// A path between two points, which is bent uphill until it follows a ridge of the density.
#pragma once

#include "engine/posterior/points.h"
#include "engine/posterior/tuner.h"

enum { PATH_POINTS = 33 };

typedef struct {
    Tuner *tuner;
    Points at, trial;          // PATH_POINTS of each
    double steps[PATH_POINTS]; // up the gradient, in whitened coordinates
} Path;

// How far along a line its point `i` of `count` lies. They crowd at the ends, where a narrow mode
// has its valley.
double path_share(size_t i, size_t count);

// A share of the way to the peak of a normal distribution of the metric's shape.
typedef struct {
    const double *from, *force;
    double share;
    double farthest; // in standard deviations; a longer step is not taken
} Uphill;

// `scratch` has room for a force. A gradient that is not finite gives no step.
void step_uphill(const Metric *metric, Uphill step, double *scratch, double *position);

// The straight line. The move must have a gradient.
MUST_USE bool path_new(Tuner *tuner, const double *from, const double *to, Arena *arena, Path *path,
                       Error *err);

// Every point climbs a little, the ends too. They are then spaced along the path again, and
// evaluated.
MUST_USE bool path_bend(Path *path, Error *err);
