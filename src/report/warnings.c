#include "report/warnings.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "base/text.h"
#include "stats/convergence.h"

enum { NAMED_QUANTITIES = 3, LEAST_ESS = 400 };

// The chance that one test, over all quantities, faults a run that has converged.
static const double false_alarms = 1e-4;

static double count_non_finite(Evidence evidence) {
    return (double)evidence.moments->non_finite;
}

static double test_ess(Evidence evidence) {
    double ess = fmin(evidence.figures->ess_bulk, evidence.figures->ess_tail);
    return ess < LEAST_ESS ? ess : 0;
}

// Chains that are far apart and still have not met are the mark of a flat direction.
static double test_runaway(Evidence evidence) {
    double sd = moments_sd(evidence.moments, evidence.shape);
    return sd > 1e6 && evidence.figures->rhat > 1.5 ? log10(sd) : 0;
}

// At stationarity, even a hundred slow draws keep R-hat below this.
static double test_regions(Evidence evidence) {
    return evidence.figures->rhat > 1.2 ? evidence.figures->rhat : 0;
}

// Chains must mix to be trusted; smc's particles get their weights from tempering instead.
typedef enum { FOR_ALL, FOR_CHAINS, FOR_PARTICLES } Audience;

// A warning reads "FINDING: tau (1.23), mu (1.10) and 4 more; ADVICE".
typedef struct {
    double (*test)(Evidence evidence); // the size of the fault, or 0
    int decimals;
    const char *unit;
    const char *finding, *advice;
    const char *own_advice; // if it differs where the model makes its own moves
    bool smaller_is_worse;
    Audience audience;
} Check;

enum { NON_FINITE_CHECK };

static const Check checks[] = {
    {count_non_finite, 0, " draws", "some draws are NaN or infinite, so these have no summary",
     .advice =
         "look for a division by zero, an overflow or a log of a negative number in the model"},
    {test_runaway, 0, " digits", "the chains run off without limit, as an improper posterior's do",
     .advice = "give these, or what they come from, a proper prior"},
    {test_rhat, 3, "", "the chains have not converged, as R-hat is above 1.01",
     .advice = "raise warmup and draws; if it stays high, look for several modes or reparameterise",
     .audience = FOR_CHAINS},
    {test_exploration, 2, "",
     "each chain covers only a small part of the posterior, as R-hat is above 2",
     .advice = "several modes could go unnoticed, so raise draws or thin", .audience = FOR_CHAINS},
    {test_nested_rhat, 3, "",
     "the chains have not converged, as nested R-hat shows that they remember their starting "
     "points",
     .advice = "raise warmup; if it stays high, look for several modes or reparameterise",
     .audience = FOR_CHAINS},
    {test_separation, 2, " of the variance",
     "the chains have not converged, as the differences between them do not fade",
     .advice = "they may be in different modes, whose weights would then be wrong; compare the "
               "chains' means, and raise warmup or constrain the model to one mode",
     .audience = FOR_CHAINS},
    {test_regions, 2, "", "particles keep to separate regions, as R-hat is above 1.2",
     .advice = "the regions' weights rest on tempering alone, so compare a few seeds, and raise "
               "chains if they disagree",
     .audience = FOR_PARTICLES},
    {test_drift, 2, " sd", "the chains have not converged, as they are still drifting",
     .advice = "raise warmup"},
    {test_frozen_chains, 0, " stuck", "some chains never move",
     .advice = "raise target_accept or warmup, or reparameterise",
     .own_advice = "check that sweep can leave every state, or raise thin"},
    {test_stray_chain, 1, " sd away", "at least one chain stays far from the rest",
     .advice = "it may be stuck or in another mode; compare the chains' means, and raise warmup",
     .audience = FOR_CHAINS},
    {test_ess, 0, "", "the effective sample size is below 400, so the estimates are rough",
     .advice = "raise draws or chains", .smaller_is_worse = true},
};

typedef struct {
    size_t count;
    struct {
        const Quantity *quantity;
        double size;
    } worst[NAMED_QUANTITIES + 1]; // the last is room for one that drops out
} Faults;

static void add_fault(Faults *faults, const Check *check, const Quantity *quantity, double size) {
    size_t place = min_size(faults->count++, NAMED_QUANTITIES);
    for (; place > 0; place--) {
        double rival = faults->worst[place - 1].size;
        if (check->smaller_is_worse ? size >= rival : size <= rival)
            break;
        faults->worst[place] = faults->worst[place - 1];
    }
    faults->worst[place].quantity = quantity;
    faults->worst[place].size = size;
}

static Faults find_faults(const Analysis *analysis, const Check *check) {
    Faults faults = {0};
    for (size_t i = 0; i < analysis->quantity_count; i++) {
        const Quantity *quantity = &analysis->quantities[i];
        double size =
            check->test((Evidence){&quantity->moments, &quantity->figures, analysis->shape,
                                   false_alarms / (double)analysis->quantity_count});
        if (size > 0)
            add_fault(&faults, check, quantity, size);
    }
    return faults;
}

typedef struct {
    Arena *arena;
    StringList *list;
    Error *err;
} Warnings;

static bool warn(Warnings warnings, const char *format, ...) PRINTF_LIKE(2);

static bool warn(Warnings warnings, const char *format, ...) {
    Text text = {.arena = warnings.arena};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&text, format, arguments);
    va_end(arguments);
    const char *line = text_finish(&text, warnings.err);
    return line && LIST_PUSH(warnings.arena, warnings.list, line, warnings.err);
}

static bool apply_check(Warnings warnings, const Analysis *analysis, const Check *check) {
    Faults faults = find_faults(analysis, check);
    if (faults.count == 0)
        return true;
    Text names = {.arena = warnings.arena};
    for (size_t i = 0; i < min_size(faults.count, NAMED_QUANTITIES); i++) {
        const char *name = quantity_name(warnings.arena, faults.worst[i].quantity, warnings.err);
        TRY(name);
        text_printf(&names, "%s%s (%.*f%s)", i ? ", " : "", name, check->decimals,
                    faults.worst[i].size, check->unit);
    }
    if (faults.count > NAMED_QUANTITIES)
        text_printf(&names, " and %zu more", faults.count - NAMED_QUANTITIES);
    TRY(text_finish(&names, warnings.err));
    return warn(warnings, "%s: %s; %s", check->finding, names.chars,
                !*analysis->sampler && check->own_advice ? check->own_advice : check->advice);
}

static bool warn_of_transitions(Warnings warnings, const Analysis *analysis, uint64_t count,
                                const char *rest) {
    uint64_t all = analysis->counts.transitions;
    return count == 0 || warn(warnings, "%" PRIu64 " of %" PRIu64 " transitions (%.3g%%) %s", count,
                              all, 100 * (double)count / (double)all, rest);
}

static bool check_sampler(Warnings warnings, const Analysis *analysis) {
    SamplerCounts counts = analysis->counts;
    TRY(warn_of_transitions(warnings, analysis, counts.divergences,
                            "diverged, which can bias the estimates; raise target_accept, or "
                            "reparameterise"));
    TRY(warn_of_transitions(warnings, analysis, counts.non_finite,
                            "met a density or gradient that was NaN, and rejected that point; "
                            "check the model's constraints and the arguments of its densities"));
    TRY(warn_of_transitions(warnings, analysis, counts.at_limit,
                            strcmp(analysis->sampler, "nuts") == 0
                                ? "were cut short, which slows mixing; raise max_depth, or "
                                  "reparameterise"
                                : "were cut short, which slows mixing; raise max_steps, or "
                                  "reparameterise"));
    return counts.restarted_chains == 0 ||
           warn(warnings,
                "%" PRIu64 " of %zu chains were restarted in warm-up, being stuck or far below the "
                "rest in density; the posterior may have modes that the draws leave out, and "
                "sampler "
                "= smc can weigh them",
                counts.restarted_chains, analysis->shape.chains);
}

// Rounding noise in a density forces tiny steps, and makes factorisations fail.
static bool check_precision(Warnings warnings, const Analysis *analysis) {
    SamplerCounts counts = analysis->counts;
    bool struggles = counts.at_limit + counts.non_finite > counts.transitions / 100;
    return !struggles || strcmp(analysis->precision, "single") != 0 ||
           warn(warnings, "single precision may be too coarse for this model, as for a nearly "
                          "singular covariance; try [device] precision = double");
}

static bool nothing_varies(const Analysis *analysis) {
    for (size_t i = 0; i < analysis->quantity_count; i++) {
        const Moments *moments = &analysis->quantities[i].moments;
        if (moments->moves > 0 || moments->non_finite > 0)
            return false;
    }
    return true;
}

static bool check_length(Warnings warnings, const Analysis *analysis) {
    RunShape shape = analysis->shape;
    if (shape.draws < MIN_DIAGNOSED_DRAWS && !is_judged_by_superchains(shape))
        return warn(warnings,
                    "convergence cannot be judged from fewer than %d draws per chain; "
                    "raise draws",
                    MIN_DIAGNOSED_DRAWS);
    return shape.draws < MIN_DIAGNOSED_DRAWS || !nothing_varies(analysis) ||
           warn(warnings,
                "no saved quantity changes within any chain; unless all are constants, "
                "the sampler is stuck, so check %s",
                *analysis->sampler ? "the model and its gradient" : "sweep and measure");
}

bool find_warnings(Arena *arena, const Analysis *analysis, StringList *warnings, Error *err) {
    Warnings found = {arena, warnings, err};
    if (analysis->is_search)
        return apply_check(found, analysis, &checks[NON_FINITE_CHECK]);
    TRY(check_length(found, analysis));
    Audience audience = strcmp(analysis->sampler, "smc") == 0 ? FOR_PARTICLES : FOR_CHAINS;
    for (size_t i = 0; i < LENGTH(checks); i++)
        if (checks[i].audience == FOR_ALL || checks[i].audience == audience)
            TRY(apply_check(found, analysis, &checks[i]));
    return check_sampler(found, analysis) && check_precision(found, analysis);
}
