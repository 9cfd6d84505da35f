// Learns the few directions in which a posterior is much wider or narrower than its diagonal
// metric expects.
#pragma once

#include "stats/metric.h"

// Points of the posterior, in the coordinates that the diagonal whitens. Each is
// [count][dimension].
typedef struct {
    size_t count;
    float *positions, *gradients;
} Sample;

// Directions are applied in bundles of `size`, each of which adds `share` to the work of a step.
typedef struct {
    size_t size;
    double share;
} BundleCost;

// Does as metric_update, and replaces the directions by those that repay their cost, which may be
// none. The sample is overwritten, and its gradients count only if their sums are given.
MUST_USE bool low_rank_update(Metric *metric, const PointSums *positions,
                              const PointSums *gradients, Sample sample, BundleCost cost,
                              Error *err);
