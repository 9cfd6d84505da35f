// When `draws = auto` stops. It looks only at fixed counts of draws, and only at the draws and the
// work so far, so a run with a larger target passes through the same states as a smaller one.
#pragma once

#include "config/config.h"
#include "diagnostics/analysis.h"

// The first count of draws per chain, from `least` on, at which the run looks whether to stop.
size_t stopping_point(size_t least, size_t chains, size_t target_ess);

// Fits that run side by side keep one number of draws, and each thins until those meet the target.
size_t stopping_common_length(const Config *config, size_t fits, size_t draw_bytes);

// The ESS that such a fit aims for, which is less than the target if its draws had to be fewer.
size_t stopping_common_target(const Config *config, size_t draws);

// What sampling has taken so far.
typedef struct {
    double evaluations; // of the density, in all chains
    double transitions; // of each chain
    double bytes;       // of the result
    uint64_t curable;   // divergences that retries might have avoided
} Effort;

typedef enum {
    SAMPLING_GOES_ON,
    TARGET_MET,
    BUDGET_SPENT,
    CHAINS_STAY_APART,
    RETRIES_NEEDED
} Stopping;

typedef struct {
    Stopping stopping;
    double least_ess; // infinite if no quantity has one
} Standing;

// Any one quantity that misses this settles that sampling goes on. It is zeroed if all must be
// known.
Goal stopping_goal(RunShape shape, Effort effort, size_t target_ess);

// Whether chains are too far apart, for so many draws, to agree within the budget.
bool stopping_is_hopeless(const Analysis *analysis, size_t draws);

Standing stopping_decide(const Analysis *analysis, Effort effort, size_t target_ess);
