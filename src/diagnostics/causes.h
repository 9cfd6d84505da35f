// The likeliest cause of a fault in a run's draws, and its remedy.
#pragma once

#include "diagnostics/analysis.h"

typedef enum {
    CAUSE_IMPROPER,
    CAUSE_STUCK,
    CAUSE_MODES,
    CAUSE_SHORT_WARM_UP,
    CAUSE_FEW_DRAWS,
    CAUSE_STIFF,
    CAUSE_NAN,
    CAUSE_UNDERFLOW,
    CAUSE_LONG_TRAJECTORIES,
} Cause;

// Whether so many rejected transitions may have kept the chains out of a part of the posterior
// that matters: beside one ESS, or beside the least of the analysis.
bool is_notable(uint64_t transitions, double ess);
bool may_hide_mass(const Analysis *analysis, uint64_t transitions);

// The sampler's own counts may explain a fault better than what the draws suggest.
Cause likeliest_cause(const Analysis *analysis, Cause suggested);

// "the likeliest cause is ..., so ..."
const char *cause_text(const Analysis *analysis, Cause cause);
