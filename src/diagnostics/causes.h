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

// The share of the posterior that so many rejected transitions may have kept the chains out of, and
// whether it matters.
double hidden_mass(const Analysis *analysis, uint64_t transitions);
bool may_hide_mass(const Analysis *analysis, uint64_t transitions);

// The sampler's own counts may explain a fault better than what the draws suggest.
Cause likeliest_cause(const Analysis *analysis, Cause suggested);

// "the likeliest cause is ..., so ..."
const char *cause_text(const Analysis *analysis, Cause cause);
