#include "engine/trial/estimates.h"

#include <float.h>
#include <math.h>

#include "base/text.h"
#include "engine/precision/precision.h"
#include "engine/trial/datasets.h"
#include "engine/trial/protocol.h"

static bool has_ratios(const Estimates *estimates) {
    return estimates->batch->plan.ratio >= 0;
}

bool estimates_open(const Batch *batch, Estimates *estimates, Error *err) {
    size_t numbers = batch->plan.numbers;
    *estimates = (Estimates){.batch = batch, .blocks = {.group = batch->plan.moment_group}};
    estimates->blocks.width = has_ratios(estimates) ? SIMRUN_MOMENTS : SIMRUN_PLAIN_MOMENTS;
    TRY(NEW(batch->job->arena, estimates->tallies, numbers, err));
    TRY(totals_open(batch, "moments", numbers * sizeof(PackedTally), &estimates->totals, err));
    TRY(running_open(batch, &estimates->running, err));
    estimates->refinement = (Refinement){batch, &estimates->blocks, .tallies = estimates->tallies};
    return block_results_open(batch, "simrun_find_moments", &estimates->blocks, err) &&
           refinement_open(&estimates->refinement, err);
}

size_t estimates_unit(const Estimates *estimates) {
    return estimates->batch->job->config.trial.antithetic ? 2 : 1;
}

bool estimates_measure(Estimates *estimates, Error *err) {
    return block_results_make(estimates->batch, &estimates->blocks,
                              &BUFFER_ARGUMENT(estimates->blocks.buffer), 1, err) &&
           refinement_measure(&estimates->refinement, err);
}

static double read_moment(const Estimates *estimates, size_t block, size_t number, size_t moment) {
    return block_moment(estimates->batch, &estimates->blocks, block, number, moment);
}

Span estimates_block_span(const Estimates *estimates, size_t block, size_t number) {
    return (Span){read_moment(estimates, block, number, SIMRUN_MOMENT_MINIMUM),
                  read_moment(estimates, block, number, SIMRUN_MOMENT_MAXIMUM)};
}

// Replaces what the ratios change. The squares were taken about the rounded weighted mean.
static Tally with_ratios(Tally tally, const double *moments, long double term_scale) {
    long double scale = ldexp(1, (int)moments[SIMRUN_MOMENT_VALUE_EXPONENT]);
    long double ratio_sum =
        (long double)moments[SIMRUN_MOMENT_RATIO_SUM_HIGH] + moments[SIMRUN_MOMENT_RATIO_SUM_LOW];
    long double miss =
        ratio_sum > 0 ? tally.sum / scale / ratio_sum - moments[SIMRUN_MOMENT_VALUE_CENTRE] : 0;
    tally.ratio_sum = ratio_sum;
    tally.squares = (moments[SIMRUN_MOMENT_SQUARES] - ratio_sum * miss * miss) * scale * scale;
    tally.minimum_term = (double)(moments[SIMRUN_MOMENT_MINIMUM_TERM] * term_scale);
    tally.maximum_term = (double)(moments[SIMRUN_MOMENT_MAXIMUM_TERM] * term_scale);
    return tally;
}

static Tally read_block(const Estimates *estimates, size_t block, size_t number) {
    double moments[SIMRUN_MOMENTS] = {0};
    for (size_t k = 0; k < estimates->blocks.width; k++)
        moments[k] = read_moment(estimates, block, number, k);
    long double count = moments[SIMRUN_MOMENT_COUNT];
    int exponent = (int)moments[SIMRUN_MOMENT_EXPONENT];
    long double scale = has_ratios(estimates) ? ldexpl(1, exponent) : ldexp(1, exponent);
    long double sum = (long double)moments[SIMRUN_MOMENT_SUM_HIGH] + moments[SIMRUN_MOMENT_SUM_LOW];
    // The squares were taken about the rounded mean.
    long double miss = sum / count - moments[SIMRUN_MOMENT_CENTRE], excess = count * miss * miss;
    bool is_conditional = plan_is_conditional(&estimates->batch->plan, number);
    excess = is_conditional ? 0 : excess;
    Tally tally = {
        .count = (size_t)moments[SIMRUN_MOMENT_COUNT],
        .sum = sum * scale,
        .squares = (moments[SIMRUN_MOMENT_SQUARES] - excess) * scale * scale,
        .pair_squares = (moments[SIMRUN_MOMENT_PAIR_SQUARES] - excess / estimates_unit(estimates)) *
                        scale * scale,
        .minimum = moments[SIMRUN_MOMENT_MINIMUM],
        .maximum = moments[SIMRUN_MOMENT_MAXIMUM],
        .is_conditional = is_conditional,
    };
    return has_ratios(estimates) ? with_ratios(tally, moments, scale)
                                 : tally_with_unit_ratios(tally);
}

static void keep_running_point(Estimates *estimates) {
    RunningEstimate *point = running_point(&estimates->running, estimates->totals.trials);
    if (!point)
        return;
    refinement_settle(&estimates->refinement);
    for (size_t number = 0; number < estimates->batch->plan.numbers; number++)
        point[number] = (RunningEstimate){estimates->refinement.estimates[number].mean,
                                          estimates_standard_error(estimates, number)};
}

static void pack_tallies(Estimates *estimates) {
    PackedTally *packed = estimates->totals.now;
    for (size_t number = 0; number < estimates->batch->plan.numbers; number++)
        packed[number] = tally_pack(&estimates->tallies[number]);
}

bool estimates_add(Estimates *estimates, Error *err) {
    const Batch *batch = estimates->batch;
    TRY(batch->first > 0 || !cluster_is_root() ||
        running_add_first_block(&estimates->running, err));
    for (size_t block = 0; block < batch_blocks(batch); block++) {
        if (block_is_short(batch, block))
            pack_tallies(estimates);
        totals_begin_block(&estimates->totals, block);
        for (size_t number = 0; number < batch->plan.numbers; number++) {
            Tally part = read_block(estimates, block, number);
            tally_merge(&estimates->tallies[number], &part, estimates_unit(estimates));
        }
        refinement_add_block(&estimates->refinement, block);
        keep_running_point(estimates);
    }
    refinement_settle(&estimates->refinement);
    return refinement_check_controls(&estimates->refinement, err);
}

// A ratio that underflows loses up to FLT_MIN times its trial's value. A number that was 0 in all
// the other trials may have lost everything, unless those ratios are 0 on purpose.
static bool may_have_underflowed(const Estimates *estimates, size_t number, bool suspects_zeros) {
    const double least = 1e4 * FLT_MIN;
    const Tally *tally = &estimates->tallies[number];
    double largest = fmax(-tally->minimum, tally->maximum);
    if (!tally->count || !(largest > 0))
        return suspects_zeros;
    if (tally->is_conditional)
        return tally->ratio_sum < least * (double)estimates->totals.trials;
    return fmax(fabs(tally_mean(tally)), estimates_standard_error(estimates, number)) <
           least * largest;
}

bool estimates_check_ratios(const Estimates *estimates, Error *err) {
    const TrialPlan *plan = &estimates->batch->plan;
    const Job *job = estimates->batch->job;
    if (!has_ratios(estimates))
        return true;
    const Field *field = plan_field(plan, (size_t)plan->ratio);
    const Tally *ratios = &estimates->tallies[plan->ratio];
    if (ratios->maximum == 0) {
        error_set(err, STATUS_FAILED, field->origin,
                  "the likelihood ratio '%s' is 0 in all %zu trials; set it in every trial",
                  field->name, estimates->totals.trials);
        return error_blame_single(err, "the likelihood ratio %s is always 0 in single",
                                  field->name);
    }
    if (job->model.real != SCALAR_FLOAT || ratios->minimum >= FLT_MIN)
        return true;
    // Trying double is harmless. Stopping needs a sign that the trials aim far into a tail.
    bool suspects_zeros =
        (job->precision.may_change && job->device_info->has_double) || tally_mean(ratios) < 0.5;
    for (size_t number = 0; number < plan->written_numbers; number++)
        if (may_have_underflowed(estimates, number, suspects_zeros))
            return precision_demand(job, err, "ratios %s that underflow in single may matter to %s",
                                    field->name, plan_field(plan, number)->name);
    return true;
}

static bool write_figures(const Estimates *estimates, Error *err) {
    Job *job = estimates->batch->job;
    size_t numbers = estimates->batch->plan.numbers;
    TallyFigure figures = has_ratios(estimates) ? TALLY_FIGURES : PLAIN_FIGURES;
    double *values;
    TRY(NEW(job->arena, values, numbers, err));
    for (TallyFigure which = 0; which < figures; which++) {
        for (size_t number = 0; number < numbers; number++)
            values[number] = tally_figure(&estimates->tallies[number], estimates->totals.trials,
                                          estimates_unit(estimates), which);
        Datasets datasets;
        TRY(datasets_declare(estimates->batch,
                             tally_group(which, plan_is_refined(&estimates->batch->plan)), "", NULL,
                             &datasets, err));
        TRY(datasets_write(&datasets, values, err));
    }
    return true;
}

static bool is_event(const Field *field) {
    return field->type == SCALAR_BOOL;
}

static bool may_be_missing(const Field *field) {
    return field->marks.missing;
}

static bool is_control(const Field *field) {
    return field->marks.control;
}

// With spaces between them. There is no attribute if no field is chosen.
static bool write_names(const Estimates *estimates, const char *attribute,
                        bool (*is_chosen)(const Field *), Error *err) {
    Job *job = estimates->batch->job;
    const Layout *outcome = estimates->batch->plan.outcome;
    Text text = {.arena = job->arena};
    size_t count = 0;
    for (const Field *field = outcome->fields.items; field != LIST_END(outcome->fields); field++)
        if (is_chosen(field))
            text_printf(&text, "%s%s", count++ ? " " : "", field->name);
    const char *names = text_finish(&text, err);
    return names && (!count || result_set_text(job->result, attribute, names, err));
}

bool estimates_write(const Estimates *estimates, Error *err) {
    Job *job = estimates->batch->job;
    TRY(refinement_write(&estimates->refinement, err) && write_figures(estimates, err));
    TRY(running_write(&estimates->running, estimates->totals.trials, err));
    TRY(result_set_count(job->result, "trials", estimates->totals.trials, err));
    TRY(result_set_count(job->result, "antithetic", job->config.trial.antithetic, err));
    TRY(write_names(estimates, "event_fields", is_event, err));
    TRY(write_names(estimates, "missing_fields", may_be_missing, err));
    TRY(write_names(estimates, "control_fields", is_control, err));
    if (!has_ratios(estimates))
        return true;
    double effective = tally_effective_trials(&estimates->tallies[estimates->batch->plan.ratio]);
    return result_set_text(job->result, "importance", job->config.trial.importance, err) &&
           result_set_number(job->result, "effective_trials", effective, err);
}

bool estimates_keep(Estimates *estimates, bool is_final, Snapshot *snapshot, Error *err) {
    Totals *totals = &estimates->totals;
    const PackedTally *packed = totals->now;
    pack_tallies(estimates);
    TRY(totals_keep(totals, is_final, snapshot, err));
    for (size_t i = 0; snapshot->is_loading && i < estimates->batch->plan.numbers; i++) {
        estimates->tallies[i] = tally_unpack(&packed[i]);
        estimates->tallies[i].is_conditional = plan_is_conditional(&estimates->batch->plan, i);
    }
    TRY(refinement_keep(&estimates->refinement, is_final, snapshot, err));
    refinement_settle(&estimates->refinement);
    return running_keep(&estimates->running, totals_kept(totals, is_final), snapshot, err);
}
