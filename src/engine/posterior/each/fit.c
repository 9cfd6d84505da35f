#include "engine/posterior/each/fit.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/numbers.h"
#include "base/spelling.h"
#include "data/bounds.h"
#include "diagnostics/calibration.h"
#include "engine/posterior/each/sets.h"
#include "engine/posterior/failed_solves.h"
#include "engine/posterior/kernels.h"
#include "engine/posterior/ode_accuracy.h"
#include "engine/posterior/pointwise.h"
#include "engine/posterior/precision_test.h"
#include "engine/posterior/predictions.h"
#include "model/parts.h"

// A pace that followed the clock would put the fits out of step.
enum { LAUNCH_LENGTH = 32 };

static bool open_job(Fit *fit, Error *err) {
    const Job *leader = fit->pattern->job;
    const DataSets *sets = leader->sets;
    size_t bytes = model_struct(&leader->model, "Data")->bytes,
           rows = sets->rows ? sets->rows[fit->number] : 0;
    Job *job = &fit->job;
    *job = (Job){&fit->arena,
                 leader->config,
                 .unprepared = sets->data + fit->number * bytes,
                 .precision = leader->precision,
                 .prior_path = leader->prior_path,
                 .leader = leader,
                 .device_info = leader->device_info,
                 .device = leader->device};
    job->config.run.seed += (uint64_t)fit->number << 32;
    job->config.run.launch_length =
        leader->config.run.launch_length ? leader->config.run.launch_length : LAUNCH_LENGTH;
    job->precision.residuals =
        sets->residuals ? sets->residuals + fit->number * bytes / sizeof(float) : NULL;
    TRY(model_of_part(job->arena, &leader->model, sets->counts.size, rows, &job->model, err));
    fit_outcome(fit)->rows = (int)(sets->rows ? rows : job->model.observations);
    TRY(job->data = arena_alloc(job->arena, bytes, 1, err));
    memcpy(job->data, job->unprepared, bytes);
    return true;
}

static bool check_simulated_data(const Job *job, Error *err) {
    const Layout *data = model_struct(&job->model, "Data");
    for (const Field *field = data->fields.items; field != LIST_END(data->fields); field++)
        TRY(field->marks.derived || bounds_check(&job->model, field, job->data, NULL, err));
    return true;
}

static bool find_truth(Fit *fit, Error *err) {
    const Layout *params = model_struct(&fit->job.model, "Params");
    const RecordPlan *records = &fit->pattern->records;
    Chains *chains = &fit->run.chains;
    Buffer *buffer;
    Kernel *kernel;
    char *truth;
    BufferRequest request = {&buffer, (double)params->bytes, "the true parameters"};
    TRY(NEW(&fit->arena, truth, params->bytes, err) &&
        device_allocate(fit->job.device, &request, 1, (Origin){0}, err));
    TRY(buffer_write(buffer, 0, params->bytes,
                     fit->pattern->job->sets->truths + fit->number * params->bytes, err));
    TRY(program_kernel(chains->program, "simrun_truth", &kernel, err) &&
        chains_launch_on(chains, kernel, 1, buffer, err));
    TRY(buffer_read(buffer, 0, params->bytes, truth, err));
    for (const Field *field = params->fields.items; field != LIST_END(params->fields); field++)
        field_gather(field, truth,
                     fit->record + record_part(records, PART_TRUTH, field->name)->start);
    return buffer_read(chains->draws, 0, chains_real_size(chains),
                       fit->record + record_part(records, PART_TRUTH, TOTAL_LIKELIHOOD)->start,
                       err);
}

bool fit_warm_up(Fit *fit, Error *err) {
    Posterior *run = &fit->run;
    const Plan *plan = &run->chains.plan;
    Source source = fit->pattern->source; // which is complete, and so stays as it is
    TRY(open_job(fit, err) && (!fit->job.prior_path || check_simulated_data(&fit->job, err)));
    *run = fit->pattern->planned;
    run->chains.job = &fit->job;
    TRY(posterior_build(run, &source, err) && posterior_open_kernels(run, err));
    TRY(program_kernel(run->chains.program, "simrun_emit", &run->draws.emit, err));
    TRY(!fit->job.prior_path || find_truth(fit, err));
    TRY(!fit->needs_retries || kernels_change(&run->tuner, plan->is_tempered, true, err));
    TRY(plan->sampler->warm_up(&run->tuner, err) && test_ode_accuracy(&run->tuner, err));
    TRY(!fit->job.precision.may_change ||
        choose_typical_points(&run->tuner, true, &fit->arena, &fit->untested, err));
    fit->first_thin = run->chains.launch.thin;
    fit->stage = FIT_TUNED;
    return true;
}

// The draws of any earlier attempt are dropped.
static bool make_draws(Chains *chains, size_t draws, Error *err) {
    size_t transitions = draws * chains->launch.thin;
    chains->sampled = 0;
    chains->launch.draws = (unsigned)draws;
    chains->launch.batch_start = (unsigned)chains->transitions;
    TRY(buffer_clear(chains->tallies, 0, chains_padded(chains) * SIMRUN_TALLIES * sizeof(uint64_t),
                     err));
    while (chains->sampled < transitions)
        TRY(chains_advance(
                chains,
                min_size(chains->job->config.run.launch_length, transitions - chains->sampled),
                err) &&
            device_finish(chains->job->device, err));
    return true;
}

bool fit_sample(Fit *fit, Error *err) {
    Chains *chains = &fit->run.chains;
    const Draws *draws = &fit->run.draws;
    const RecordPlan *records = &fit->pattern->records;
    FitOutcome *outcome = fit_outcome(fit);
    TRY(make_draws(chains, records->draws, err));
    chains->launch.first = 0;
    chains->launch.count = (unsigned)records->draws;
    chains->launch.batch_room = (unsigned)draws->recorder.room;
    TRY(chains_launch_on(chains, draws->emit, draws->emitters, draws->recorder.batch, err));
    TRY(buffer_read(draws->recorder.batch, 0, records->batch_bytes,
                    fit->record + records->batch_start, err));
    memset(outcome->tallies, 0, sizeof outcome->tallies);
    fit->invalid_draws = "";
    fit->stage = FIT_SAMPLED;
    TRY(fit->failed_solves = failed_solves_name(chains, true, err));
    return draws_sum_tallies(chains, outcome->tallies, err) &&
           (!model_tested_draws(&fit->job.model) ||
            predictions_name_invalid(chains, &fit->invalid_draws, err));
}

// A row that the model gives no term is missing here, since all fits share the axis.
static bool mark_missing_terms(Fit *fit, const Part *part, Error *err) {
    const bool *missing;
    TRY(pointwise_find_missing(&fit->job, &fit->run.chains.plan, &missing, err));
    for (size_t i = 0; missing && i < fit->job.model.observations; i++)
        record_leave_gaps(&fit->pattern->records, part, i, missing[i], fit->record);
    return true;
}

// Of the field's numbers, those that this fit has.
static size_t own_count(const Fit *fit, const Part *part) {
    const Model *model = &fit->job.model;
    if (part->kind == PART_DATA)
        return layout_field(model_struct(model, "Data"), part->field.name)->count;
    if (part->kind == PART_OUTCOME || (part->kind == PART_TRUTH && !fit->error))
        return part->field.count;
    if (fit->error)
        return 0;
    if (word_among(part->group, "posterior_predictive " PRIOR_PREDICTIVE_GROUP))
        return layout_field(model_struct(model, "Predicted"), part->field.name)->count;
    return strcmp(part->group, "log_likelihood") == 0 ? model->observations : part->field.count;
}

bool fit_finish(Fit *fit, Error *err) {
    const RecordPlan *records = &fit->pattern->records;
    FitOutcome *outcome = fit_outcome(fit);
    if (fit->error) {
        *outcome = (FitOutcome){.failed = true,
                                .rows = outcome->rows,
                                .least_ess = NAN,
                                .greatest_rhat = NAN,
                                .log_marginal_likelihood = NAN};
        error_drop_excerpt(fit->error);
        snprintf(outcome->note, sizeof outcome->note, "%.*s", NOTE_BYTES - 1, fit->error->message);
        if (!fit->job.data) {
            *err = *fit->error;
            return false;
        }
    }
    for (const Part *part = records->parts.items; part != LIST_END(records->parts); part++) {
        size_t own = own_count(fit, part);
        if (part->kind == PART_DATA)
            field_gather(&part->field, fit->job.data, fit->record + part->start);
        record_leave_gaps(records, part, own, part->field.count - own, fit->record);
        TRY(fit->error || strcmp(part->group, "log_likelihood") != 0 ||
            mark_missing_terms(fit, part, err));
    }
    return true;
}
