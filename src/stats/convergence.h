// Tests of whether chains sample one distribution. Each returns the size of the fault that it
// finds, or 0. With many short chains R-hat stays above 1.01 even at stationarity, so most ask
// what the chains' own short memory cannot explain.
#pragma once

#include "stats/moments.h"
#include "stats/ranks.h"

typedef struct {
    const Moments *moments;
    const RankFigures *figures;
    RunShape shape;
    size_t transitions; // of each chain, those that thinning drops included
    size_t quantities;  // that are tested, among which chance will make some look worse
} Evidence;

// Whether the superchains are enough to judge by in place of R-hat.
bool is_judged_by_superchains(RunShape shape);

// The digits of the sd, if chains are vastly far apart, as along a flat direction.
double test_runaway(Evidence evidence);

// R-hat, if it is too high.
double test_rhat(Evidence evidence);

// R-hat, if it is so high that chains must be keeping to separate regions.
double test_regions(Evidence evidence);

// The same, if the chains' own courses show that they stay in those regions, or seldom leave.
double test_separate_regions(Evidence evidence);

// The lesser of bulk and tail ESS, if it is too small for any estimate, or for precise ones.
double test_tiny_ess(Evidence evidence);
double test_small_ess(Evidence evidence);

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
