#include "diagnostics/verdict.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "diagnostics/causes.h"
#include "diagnostics/findings.h"

static const double NOTABLE_MISSING_SHARE = 0.01;

// The first that fails gives the verdict, so those that point to one cause come first.
static const struct {
    Criterion criterion;
    Cause cause;
    bool needs_mixing; // which smc's particles do not, since tempering gives them their weights
} tests[] = {
    {{test_runaway, "the draws run off without limit", .unit = " digits"}, CAUSE_IMPROPER, false},
    {{test_frozen_chains, "some chains never move", .unit = " stuck"}, CAUSE_STUCK, false},
    {{test_separate_regions, "R-hat shows that chains keep to separate regions", .decimals = 2},
     CAUSE_MODES,
     true},
    {{test_separation, "the differences between chains do not fade", .decimals = 2,
      .unit = " of the variance"},
     CAUSE_MODES,
     true},
    {{test_stray_chain, "at least one chain stays far from the rest", .decimals = 1,
      .unit = " sd away"},
     CAUSE_MODES,
     true},
    {{test_drift, "the draws are still drifting", .decimals = 2, .unit = " sd"},
     CAUSE_SHORT_WARM_UP,
     false},
    {{test_nested_rhat, "nested R-hat shows that chains remember their starting points",
      .decimals = 3},
     CAUSE_SHORT_WARM_UP,
     true},
    {{test_rhat, "R-hat is too high", .decimals = 3}, CAUSE_FEW_DRAWS, true},
    {{test_tiny_ess, "the effective sample size is too small to rely on", .smaller_is_worse = true},
     CAUSE_FEW_DRAWS,
     false},
};

static bool has_particles(const Analysis *analysis) {
    return strcmp(analysis->sampler, "smc") == 0;
}

// Without a fault, the finding's count is 0.
static Finding first_fault(const Analysis *analysis, Cause *cause) {
    for (size_t i = 0; i < LENGTH(tests); i++) {
        if (tests[i].needs_mixing && has_particles(analysis))
            continue;
        Finding finding = finding_of(analysis, &tests[i].criterion);
        *cause = tests[i].cause;
        if (finding.count)
            return finding;
    }
    return (Finding){0};
}

bool chains_agree(const Analysis *analysis) {
    Analysis judged = analysis_to_judge(analysis);
    Cause cause;
    return first_fault(&judged, &cause).count == 0;
}

static bool anything_varies(const Analysis *analysis) {
    for (size_t i = 0; i < analysis->quantity_count; i++)
        if (analysis->quantities[i].moments.moves > 0)
            return true;
    return false;
}

static void write_transitions(const Analysis *analysis, uint64_t count, const char *what,
                              Text *out) {
    uint64_t all = analysis->counts.transitions;
    text_printf(out, "%" PRIu64 " of %" PRIu64 " transitions (%.3g%%) %s", count, all,
                100 * (double)count / (double)all, what);
}

// Leaves `reason` empty if the run has converged.
static bool find_reason(const Analysis *analysis, Text *reason, Cause *cause, Error *err) {
    RunShape shape = analysis->shape;
    bool is_short = shape.draws < MIN_DIAGNOSED_DRAWS;
    Finding fault = first_fault(analysis, cause);
    if (is_short && !is_judged_by_superchains(shape) && !has_particles(analysis)) {
        text_printf(reason, "chains of fewer than %d draws cannot be judged", MIN_DIAGNOSED_DRAWS);
        *cause = CAUSE_FEW_DRAWS;
    } else if (!is_short && !anything_varies(analysis)) {
        text_printf(reason, "no saved quantity changes within any chain");
        *cause = CAUSE_STUCK;
    } else if (fault.count) {
        TRY(finding_write(&fault, reason, err));
    } else if (!has_particles(analysis) && may_hide_mass(analysis, analysis->counts.divergences)) {
        write_transitions(analysis, analysis->counts.divergences,
                          "diverged, so the draws may lack part of the posterior", reason);
        *cause = CAUSE_STIFF;
    }
    return true;
}

static bool warn(Diagnosis *diagnosis, Text *finding, const char *advice, Error *err) {
    text_printf(finding, "; %s", advice);
    const char *line = text_finish(finding, err);
    return line && LIST_PUSH(finding->arena, &diagnosis->warnings, line, err);
}

static bool warn_of(Arena *arena, Finding finding, const char *advice, Diagnosis *diagnosis,
                    Error *err) {
    Text text = {.arena = arena};
    return finding.count == 0 ||
           (finding_write(&finding, &text, err) && warn(diagnosis, &text, advice, err));
}

static bool reject(Arena *arena, const char *reason, const char *advice, Diagnosis *diagnosis,
                   Error *err) {
    diagnosis->convergence = NOT_CONVERGED;
    TRY(diagnosis->verdict = arena_printf(arena, err, "Not converged, as %s.", reason));
    const char *warning = arena_printf(arena, err, "the chains have not converged, as %s%s%s",
                                       reason, *advice ? "; " : "", advice);
    return warning && LIST_PUSH(arena, &diagnosis->warnings, warning, err);
}

static bool accept(Arena *arena, const Analysis *analysis, Diagnosis *diagnosis, Error *err) {
    double ess = analysis_least_ess(analysis), rhat = analysis_greatest_rhat(analysis);
    Text line = {.arena = arena};
    text_printf(&line, "Converged");
    if (isfinite(ess))
        text_printf(&line, ": every ESS is at least %.0f", floor(ess));
    if (isfinite(ess) && rhat > 0 && !has_particles(analysis))
        text_printf(&line, ", and every R-hat at most %.3f", rhat);
    text_printf(&line, ".");
    diagnosis->convergence = CONVERGED;
    return (diagnosis->verdict = text_finish(&line, err));
}

static bool has_failed_solves(const Analysis *analysis) {
    return analysis->failed_solves && *analysis->failed_solves && analysis->counts.non_finite;
}

static bool warn_of_failed_solves(Arena *arena, const Analysis *analysis, Diagnosis *diagnosis,
                                  Error *err) {
    if (!has_failed_solves(analysis))
        return true;
    Text text = {.arena = arena};
    write_transitions(analysis, analysis->counts.non_finite,
                      "met a failed solve or another NaN, and rejected that point", &text);
    return warn(diagnosis, &text, analysis->failed_solves, err);
}

// What leaves the estimates of a converged run in some doubt.
static bool warn_of_converged(Arena *arena, const Analysis *analysis, Diagnosis *diagnosis,
                              Error *err) {
    static const Criterion rough = {
        test_small_ess, "the effective sample size is below 400, so the estimates are rough",
        .smaller_is_worse = true};
    static const Criterion regions = {
        test_regions, "particles keep to separate regions, as R-hat is above 1.2", .decimals = 2};
    TRY(warn_of(arena, finding_of(analysis, &rough),
                cause_text(analysis, likeliest_cause(analysis, CAUSE_FEW_DRAWS)), diagnosis, err));
    TRY(!has_particles(analysis) ||
        warn_of(arena, finding_of(analysis, &regions),
                "the likeliest cause is several modes, whose weights have an error that the table "
                "leaves out, so compare a few seeds, and raise chains if they disagree",
                diagnosis, err));
    if (!may_hide_mass(analysis, analysis->counts.non_finite) || has_failed_solves(analysis))
        return true;
    Text text = {.arena = arena};
    write_transitions(analysis, analysis->counts.non_finite,
                      "met a density or gradient that was NaN, and rejected that point", &text);
    return warn(diagnosis, &text, cause_text(analysis, likeliest_cause(analysis, CAUSE_NAN)), err);
}

static bool judge(Arena *arena, const Analysis *analysis, Diagnosis *diagnosis, Error *err) {
    if (*analysis->doubt)
        return reject(arena, analysis->doubt, "", diagnosis, err);
    Text reason = {.arena = arena};
    Cause cause;
    TRY(find_reason(analysis, &reason, &cause, err) && text_finish(&reason, err));
    if (reason.length)
        return reject(arena, reason.chars, cause_text(analysis, likeliest_cause(analysis, cause)),
                      diagnosis, err);
    return accept(arena, analysis, diagnosis, err) &&
           warn_of_converged(arena, analysis, diagnosis, err);
}

static bool warn_of_lost_values(Arena *arena, const Analysis *analysis, Diagnosis *diagnosis,
                                Error *err) {
    static const Criterion spoilt = {
        .statement = "some draws are NaN or infinite, so these have no mean", .unit = " draws"};
    static const Criterion lacking = {
        .statement = "some predictions are missing, so these rows describe only the rest",
        .decimals = 1,
        .unit = "%"};
    Finding non_finite = {.criterion = &spoilt}, missing = {.criterion = &lacking};
    double draws = (double)(analysis->shape.chains * analysis->shape.draws);
    for (size_t i = 0; i < analysis->quantity_count; i++) {
        const Quantity *quantity = &analysis->quantities[i];
        if (quantity->moments.non_finite > quantity->missing)
            finding_add(&non_finite, quantity,
                        (double)(quantity->moments.non_finite - quantity->missing));
        if ((double)quantity->missing >=
            (*analysis->invalid_draws ? 1 : NOTABLE_MISSING_SHARE * draws))
            finding_add(&missing, quantity, 100 * (double)quantity->missing / draws);
    }
    const char *cause = *analysis->invalid_draws
                            ? arena_printf(arena, err, "a draw had invalid parameters at %s",
                                           analysis->invalid_draws)
                            : "the likeliest cause is a division of 0 by 0, or a log or root of a "
                              "negative number, in predict";
    return cause &&
           warn_of(arena, non_finite,
                   "the likeliest cause is a division by zero, an overflow or a log of a negative "
                   "number in the model",
                   diagnosis, err) &&
           warn_of(arena, missing, cause, diagnosis, err);
}

bool diagnose(Arena *arena, const Analysis *analysis, Diagnosis *diagnosis, Error *err) {
    *diagnosis =
        (Diagnosis){.verdict = "The run anneals or searches, so convergence is not judged."};
    Analysis judged = analysis_to_judge(analysis);
    TRY(analysis->is_search || judge(arena, &judged, diagnosis, err));
    return warn_of_failed_solves(arena, analysis, diagnosis, err) &&
           warn_of_lost_values(arena, analysis, diagnosis, err);
}
