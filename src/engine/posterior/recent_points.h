// Some of the chains' latest positions and gradients, from which a low-rank metric learns its
// directions. Every rank holds them all.
#pragma once

#include "engine/posterior/chains.h"
#include "engine/snapshot.h"
#include "stats/metric.h"

typedef struct {
    size_t chains, *chosen;       // those that each visit takes a point from
    size_t visits, room;          // since the metric last changed, and the most that there may be
    float *positions, *gradients; // [room][chains][dimension], whitened by the diagonal alone
} RecentPoints;

MUST_USE bool recent_points_open(const Chains *chains, RecentPoints *recent, Error *err);

// With `left` transitions to go in a window of `length`, those that will be left at the next visit.
// The visit at 0 is left to whoever ends the window.
size_t recent_points_next_visit(const RecentPoints *recent, size_t left, size_t length);

MUST_USE bool recent_points_visit(RecentPoints *recent, Chains *chains, const Metric *metric,
                                  Error *err);

// Does as metric_update, with a last visit, then sets the directions and forgets the points.
MUST_USE bool recent_points_teach(RecentPoints *recent, Chains *chains, const PointSums *positions,
                                  const PointSums *gradients, Metric *metric, Error *err);

MUST_USE bool recent_points_keep(RecentPoints *recent, size_t dimension, Snapshot *snapshot,
                                 Error *err);
