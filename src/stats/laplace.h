// The normal distribution that fits a log density at a summit, found from its values alone.
#pragma once

#include "stats/metric.h"

// At `count` positions, which it may overwrite. A value that is not finite turns the search back.
typedef bool LogDensities(void *context, double *positions, size_t count, double *values,
                          Error *err);

typedef struct {
    Metric shape;      // its centre is the summit
    double height;     // the log density there; -INFINITY if no summit was found
    double log_volume; // of the fit, which a diagonal shape overstates
} Laplace;

// Climbs from the centre of `start`, whose form the shape takes. Each step takes about dimension^2
// / 2 values, and a normal density needs two steps.
MUST_USE bool laplace_fit(LogDensities *density, void *context, const Metric *start, Arena *arena,
                          Laplace *fit, Error *err);
