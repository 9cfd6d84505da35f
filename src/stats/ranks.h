// The figures that need a quantity's draws in memory: quantiles, effective sample sizes and
// rank-normalised split R-hat, as ArviZ defines them.
#pragma once

#include "stats/effective_size.h"
#include "stats/sort.h"

// Diagnostics need two draws in each half of a chain.
enum { MIN_DIAGNOSED_DRAWS = 4 };

// What all quantities of one shape share.
typedef struct {
    size_t chains, draws;
    const float *scores; // the normal score of each rank
} RankPlan;

// One thread's memory.
typedef struct {
    const RankPlan *plan;
    SortEntry *entries;
    float *series;
    double *half_sums; // one for each half of a chain
    Spectrum spectrum;
} RankScratch;

// NaN where undefined.
typedef struct {
    double q5, q50, q95;
    double ess_bulk, ess_tail, ess_mean;
    double rhat;
} RankFigures;

extern const RankFigures undefined_rank_figures;

MUST_USE bool rank_plan_create(Arena *arena, size_t chains, size_t draws, RankPlan *plan,
                               Error *err);
MUST_USE bool rank_scratch_create(Arena *arena, const RankPlan *plan, RankScratch *scratch,
                                  Error *err);

// `draws` is [chain][draw], all finite, and is left in another order.
RankFigures rank_figures(Reals draws, RankScratch *scratch);
