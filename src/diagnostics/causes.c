#include "diagnostics/causes.h"

#include <math.h>
#include <string.h>

static const double NOTABLE_MASS = 0.01, NOTABLE_SHARE_CUT_SHORT = 0.1;

// Each rejected transition is a visit that did not happen, and a visit would have lasted up to an
// autocorrelation time. So the mass that the draws lack is about their number over the ESS.
double hidden_mass(const Analysis *analysis, uint64_t transitions) {
    double ess = analysis_least_ess(analysis);
    return (double)transitions / (isfinite(ess) ? ess : (double)analysis->shape.chains);
}

bool may_hide_mass(const Analysis *analysis, uint64_t transitions) {
    return hidden_mass(analysis, transitions) > NOTABLE_MASS;
}

// A positive quantity that spans over a hundred powers of ten has a tail past a double's 1e-308.
static bool reaches_underflow(const Analysis *analysis) {
    for (size_t i = 0; i < analysis->quantity_count; i++) {
        RankFigures figures = analysis->quantities[i].figures;
        if (figures.q5 > 0 && figures.q5 < 1e-150 && figures.q95 > 1e-50)
            return true;
    }
    return false;
}

Cause likeliest_cause(const Analysis *analysis, Cause suggested) {
    SamplerCounts counts = analysis->counts;
    double all = (double)counts.transitions;
    // Chains in separate modes have a tiny ESS, beside which a stray rejection would look large.
    double least = suggested == CAUSE_MODES ? NOTABLE_MASS * all : 0;
    if (suggested == CAUSE_IMPROPER)
        return suggested;
    if (may_hide_mass(analysis, counts.non_finite + counts.divergences) &&
        reaches_underflow(analysis))
        return CAUSE_UNDERFLOW;
    if (may_hide_mass(analysis, counts.non_finite) && (double)counts.non_finite > least &&
        counts.non_finite >= counts.divergences)
        return CAUSE_NAN;
    if (may_hide_mass(analysis, counts.divergences) && (double)counts.divergences > least)
        return CAUSE_STIFF;
    bool is_cut_short = (double)counts.at_limit > NOTABLE_SHARE_CUT_SHORT * all;
    return is_cut_short && suggested != CAUSE_MODES ? CAUSE_LONG_TRAJECTORIES : suggested;
}

#define BECAUSE "the likeliest cause is "

static const char *const texts[] = {
    [CAUSE_IMPROPER] = BECAUSE "an improper posterior, so give these, or what they come from, a "
                               "proper prior",
    [CAUSE_STUCK] = BECAUSE "a region that every step overshoots, so check the density there, or "
                            "reparameterise",
    [CAUSE_MODES] = BECAUSE "several modes, whose weights are then wrong, so compare the chains' "
                            "means, and constrain the model to one mode, as by ORDERED",
    [CAUSE_SHORT_WARM_UP] = BECAUSE "too short a warm-up, so raise warmup",
    [CAUSE_FEW_DRAWS] = BECAUSE "too short a run for chains this slow, so raise draws or thin",
    [CAUSE_STIFF] = BECAUSE "a region too narrow for the steps, such as a funnel's neck, so "
                            "reparameterise, as by writing theta = mu + tau * z",
    [CAUSE_NAN] = BECAUSE "a density that is NaN in part of the posterior, so check the model's "
                          "constraints and the arguments of its densities",
    [CAUSE_UNDERFLOW] = BECAUSE "a parameter with values below 1e-308, which even double precision "
                                "cannot hold, so give it a prior with less mass near 0, such as a "
                                "larger alpha, or sample its logarithm",
    [CAUSE_LONG_TRAJECTORIES] = BECAUSE "that trajectories are cut short, so raise max_steps, or "
                                        "reparameterise",
};

static bool is_sampler(const Analysis *analysis, const char *name) {
    return strcmp(analysis->sampler, name) == 0;
}

const char *cause_text(const Analysis *analysis, Cause cause) {
    if (analysis->is_chain && cause == CAUSE_STUCK)
        return BECAUSE "a state that sweep cannot leave, so check sweep and measure, or raise thin";
    if (analysis->is_chain && cause == CAUSE_MODES)
        return BECAUSE "several modes that sweep seldom moves between, so raise thin, or add a "
                       "move that joins them";
    if (cause == CAUSE_MODES && analysis->sampler_is_given && !is_sampler(analysis, "tempering"))
        return BECAUSE "several modes, whose weights are then wrong, so use sampler = auto, which "
                       "weighs them";
    // Rounding noise in a density forces tiny steps, and makes factorisations fail.
    if (cause == CAUSE_LONG_TRAJECTORIES && analysis->single_is_given)
        return BECAUSE "rounding, which forces tiny steps, so use [device] precision = auto";
    if (cause == CAUSE_NAN && analysis->single_is_given)
        return BECAUSE "a density that is NaN in part of the posterior, perhaps from rounding, so "
                       "check the model's constraints, and use [device] precision = auto";
    if (cause == CAUSE_LONG_TRAJECTORIES && is_sampler(analysis, "nuts"))
        return BECAUSE "that trajectories are cut short, so raise max_depth, or reparameterise";
    return texts[cause];
}
