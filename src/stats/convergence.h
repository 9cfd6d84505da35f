// Tests of whether chains sample one distribution. Each returns the size of the fault that it
// finds, or 0. With many short chains R-hat stays above 1.01 even at stationarity, so these ask
// instead what the chains' own short memory cannot explain.
#pragma once

#include "stats/moments.h"
#include "stats/ranks.h"

typedef struct {
    const Moments *moments;
    const RankFigures *figures;
    RunShape shape;
    double false_alarms; // the chance allowed to each test, for chains that have converged
} Evidence;

// Whether the superchains are enough to judge by in place of R-hat.
bool is_judged_by_superchains(RunShape shape);

// R-hat, if it is higher than the length of the chains excuses.
double test_rhat(Evidence evidence);

// R-hat, if each chain covers so little that slow mixing and several modes look alike.
double test_exploration(Evidence evidence);

// Nested R-hat, if chains remember their starting points.
double test_nested_rhat(Evidence evidence);

// The share of the variance that lies in lasting differences between chains, as between modes.
double test_separation(Evidence evidence);

// How far the chains moved together from their first quarter to their last, in sds.
double test_drift(Evidence evidence);

// The number of chains that never move, if the others move too often for that to be chance.
double test_frozen_chains(Evidence evidence);

// How far from the mean one chain stays throughout, in sds.
double test_stray_chain(Evidence evidence);

#define RHAT_LIMIT 1.01
