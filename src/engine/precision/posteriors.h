// Compares a posterior in both precisions, on the host. Each function demands double if single is
// too coarse. A model that the interpreter cannot run passes.
#pragma once

#include "engine/job.h"
#include "model/glue/posterior.h"
#include "stats/metric.h"

// Points typical of the posterior, in free coordinates. A costly density takes only the first few.
typedef struct {
    const FreeSpace *space;
    const Metric *metric;
    double *positions; // [count][dimension]
    size_t count;
    bool is_final; // warm-up has ended, so the comparison is thorough, and confirms single
} TypicalPoints;

MUST_USE bool compare_at_points(Job *job, const TypicalPoints *points, Error *err);

// Whether double has a finite density at a point where the device found none.
MUST_USE bool is_finite_in_double(const Job *job, const FreeSpace *space, const double *position,
                                  bool *is_finite, Error *err);
