// The verdict on one of many fits, by the tests that a run of its own must pass.
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/numbers.h"
#include "base/spelling.h"
#include "diagnostics/scan.h"
#include "diagnostics/verdict.h"
#include "engine/posterior/each/fit.h"
#include "engine/posterior/findings.h"
#include "engine/posterior/stiffness.h"
#include "engine/posterior/stopping.h"

// Each attempt thins so many times more than the last, and none more than the third number times
// the first.
enum { LEAST_GROWTH = 2, MOST_GROWTH = 8, MOST_THINNING = 64 };

static bool list_parameters(const Fit *fit, Arena *scratch, Analysis *analysis, Error *err) {
    const RecordPlan *records = &fit->pattern->records;
    for (const Part *part = records->parts.items; part != LIST_END(records->parts); part++) {
        StoredArray *array;
        if (!word_among(part->group, "posterior " PRIOR_GROUP) || part->field.count == 0)
            continue;
        TRY(NEW(scratch, array, 1, err));
        *array = (StoredArray){part->field, 2, {records->chains, records->draws}, .fill = NAN};
        StoredDraws stored = {part->field,    records->chains, records->draws,
                              records->draws, array,           .values = fit->record + part->start};
        TRY(LIST_PUSH(scratch, &analysis->fields, stored, err));
        analysis->parameter_fields++;
        analysis->parameter_count += part->field.count;
    }
    return analysis_list_quantities(scratch, analysis, err);
}

static bool measure(const Fit *fit, Arena *scratch, Analysis *analysis, Error *err) {
    const Tuner *tuner = &fit->run.tuner;
    const Chains *chains = tuner->chains;
    const uint64_t *tallies = fit_outcome(fit)->tallies;
    const char *doubt = doubt_of(&tuner->course);
    *analysis = (Analysis){
        .sampler = (tuner->ladder.plan.bottom ? &tempering_sampler : chains->plan.sampler)->name,
        .doubt = doubt ? doubt : "",
        .failed_solves = fit->failed_solves,
        .invalid_draws = "",
        .each = "",
        .sampler_is_given = !chains->plan.is_automatic,
        .single_is_given = !fit->job.precision.is_auto && fit->job.model.real == SCALAR_FLOAT,
        .log_evidence = chains->plan.sampler->has_particles ? tuner->log_evidence : NAN,
        .counts = {chains->plan.chains * chains->sampled, tallies[SIMRUN_DIVERGENCES],
                   tallies[SIMRUN_NON_FINITE], tallies[SIMRUN_AT_LIMIT], tuner->restarted_chains},
        .shape = {chains->plan.chains, fit->pattern->records.draws, chains->plan.superchain_length},
    };
    return list_parameters(fit, scratch, analysis, err) && analysis_measure(analysis, 1, NULL, err);
}

// Says whether the fit goes back to an earlier stage.
static bool send_back(Fit *fit, const Analysis *analysis) {
    Chains *chains = &fit->run.chains;
    const uint64_t *tallies = fit_outcome(fit)->tallies;
    size_t thinned = chains->launch.thin / fit->first_thin, target = fit->pattern->target_ess;
    fit->evaluations +=
        (double)(tallies[SIMRUN_EVALUATIONS] * max_size(fit->run.tuner.ladder.plan.bottom, 1));
    Effort effort = {fit->evaluations, (double)chains->transitions,
                     .curable =
                         stiffness_may_retry(&fit->run.tuner) ? tallies[SIMRUN_DIVERGENCES] : 0};
    Standing standing = stopping_decide(analysis, effort, target);
    if (standing.stopping == RETRIES_NEEDED && !fit->needs_retries) {
        fit->needs_retries = true;
        fit->stage = FIT_FRESH;
        return true;
    }
    TRY(standing.stopping == SAMPLING_GOES_ON && thinned * LEAST_GROWTH <= MOST_THINNING);
    TRY(!stopping_is_hopeless(analysis, thinned * analysis->shape.draws));
    size_t growth = (size_t)fmin(ceil((double)target / standing.least_ess), MOST_GROWTH);
    chains->launch.thin *= (unsigned)clamp_size(growth, LEAST_GROWTH, MOST_THINNING / thinned);
    fit->stage = FIT_TUNED;
    return true;
}

static bool note_outcome(const Fit *fit, Arena *scratch, const Analysis *analysis, Error *err) {
    const Tuner *tuner = &fit->run.tuner;
    FitOutcome *outcome = fit_outcome(fit);
    Diagnosis diagnosis;
    TRY(diagnose(scratch, analysis, &diagnosis, err));
    outcome->converged = diagnosis.convergence == CONVERGED;
    outcome->retries = tuner->chains->plan.retries;
    outcome->warmup = (int)(tuner->course.earlier_transitions + tuner->warmed);
    outcome->thin = (int)tuner->chains->launch.thin;
    outcome->rungs = (int)tuner->ladder.plan.bottom + 1;
    outcome->divergences = (double)analysis->counts.divergences;
    outcome->least_ess = analysis_least_ess(analysis);
    outcome->greatest_rhat = analysis_greatest_rhat(analysis);
    outcome->log_marginal_likelihood = analysis->log_evidence;
    outcome->transitions = analysis->counts.transitions;
    outcome->restarted_chains = analysis->counts.restarted_chains;
    outcome->has_invalid_draws = *fit->invalid_draws;
    if (diagnosis.warnings.count)
        snprintf(outcome->note, sizeof outcome->note, "%s", diagnosis.warnings.items[0]);
    else if (outcome->has_invalid_draws)
        snprintf(outcome->note, sizeof outcome->note,
                 "some predictions are missing, since a draw had invalid parameters at %s",
                 fit->invalid_draws);
    return true;
}

// The share of draws below the true value, with a random place among those that equal it. A
// quantity that is constant but for rounding has none.
static double rank_of(const char *draws, size_t count, const Field *field, double truth,
                      size_t stream) {
    enum { STEPS = 1 << 20 };
    size_t stride = field->count * scalar_size(field->type), below = 0, equal = 0;
    double least = INFINITY, greatest = -INFINITY,
           rounding = field->type == SCALAR_FLOAT ? 4 * FLT_EPSILON : 4 * DBL_EPSILON;
    for (size_t i = 0; i < count; i++) {
        double value = scalar_load(field->type, draws + i * stride);
        below += value < truth;
        equal += value == truth;
        least = fmin(least, value);
        greatest = fmax(greatest, value);
    }
    if (isnan(truth) || (scalar_is_real(field->type) &&
                         fmax(greatest, truth) - fmin(least, truth) <= rounding * fabs(truth)))
        return NAN;
    double chance = ((double)(draw_of_stratum(stream, STEPS) % STEPS) + 0.5) / STEPS;
    return ((double)below + chance * (double)(equal + 1)) / (double)(count + 1);
}

static void rank_truths(const Fit *fit) {
    const RecordPlan *records = &fit->pattern->records;
    for (const Part *part = records->parts.items; part != LIST_END(records->parts); part++) {
        if (part->kind != PART_RANKS)
            continue;
        const Part *draws = record_part(records, PART_DRAWS, part->field.name),
                   *truth = record_part(records, PART_TRUTH, part->field.name);
        size_t size = scalar_size(truth->field.type);
        for (size_t k = 0; k < part->field.count; k++) {
            size_t place = part->start + k * sizeof(double);
            double value = scalar_load(truth->field.type, fit->record + truth->start + k * size);
            scalar_store(SCALAR_DOUBLE, fit->record + place,
                         rank_of(fit->record + draws->start + k * size, part_items(records, draws),
                                 &draws->field, value, fit->number * records->bytes + place));
        }
    }
}

static bool judge(Fit *fit, Arena *scratch, Error *err) {
    const RecordPlan *records = &fit->pattern->records;
    Analysis analysis;
    TRY(measure(fit, scratch, &analysis, err));
    if (!fit->job.config.mcmc.draws && send_back(fit, &analysis))
        return true;
    fit->stage = FIT_DONE;
    for (const Part *part = records->parts.items; part != LIST_END(records->parts); part++)
        if (part->in_two_floats)
            recorder_join_floats(fit->record + part->start, part_items(records, part));
    rank_truths(fit);
    return note_outcome(fit, scratch, &analysis, err);
}

static bool test_single(Fit *fit, size_t thread, Error *err) {
    Job job = fit->job;
    TypicalPoints points = fit->untested;
    job.model.subject = fit->pattern->subjects[thread];
    fit->untested.count = 0;
    return points.count == 0 || compare_at_points(&job, &points, err);
}

bool fit_judge(Fit *fit, size_t thread, Error *err) {
    Arena scratch = {0};
    bool ok = test_single(fit, thread, err) && judge(fit, &scratch, err);
    arena_free(&scratch);
    return ok;
}
