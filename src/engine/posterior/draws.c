#include "engine/posterior/draws.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/numbers.h"
#include "diagnostics/calibration.h"
#include "engine/checkpoints.h"
#include "engine/diagnose.h"
#include "engine/posterior/pointwise.h"
#include "engine/posterior/predictions.h"
#include "engine/posterior/stiffness.h"
#include "engine/posterior/stopping.h"
#include "engine/posterior/tuner.h"
#include "engine/progress.h"
#include "model/glue/fields.h"
#include "store/reader.h"

// Work-items for each compute unit, as far as their own storage stays this small.
enum { GPU_EMITTERS = 512, CPU_EMITTERS = 4, EMITTER_BYTES = 64 << 20 };

// Batches can wait on the device, so that uneven chains seldom have to wait for each other.
enum { MOST_STAGED = 8, GPU_STAGED_BYTES = 64 << 20, CPU_STAGED_BYTES = 4 << 20 };

// `name` is the kernel's for it.
static bool add_named(Draws *draws, const char *name, Output output, Source *source, Error *err) {
    source_printf(source, "#define SIMRUN_OUTPUT_%s %zu\n", name, draws->recorder.item_bytes);
    return recorder_add(draws->chains->job->arena, &draws->recorder, output, err);
}

static bool add_statistics(Draws *draws, Source *source, Error *err) {
    ScalarType real = draws->chains->job->model.real;
    const struct {
        const char *name;
        ScalarType type;
        bool is_total, needs_gradient;
    } statistics[] = {
        {"lp", SCALAR_DOUBLE, true, false},    {"acceptance_rate", real, false, false},
        {"step_size", real, false, false},     {"n_steps", SCALAR_INT, false, false},
        {"energy", SCALAR_DOUBLE, true, true}, {"diverging", SCALAR_BOOL, false, true},
    };
    for (size_t i = 0; i < LENGTH(statistics); i++) {
        if (statistics[i].needs_gradient && !draws->chains->plan.move->uses_gradient)
            continue;
        Output output = {
            .group = draws->chains->job->config.mcmc.prior_only ? PRIOR_STATISTICS_GROUP
                                                                : "sample_stats",
            .field = {.name = statistics[i].name, .type = statistics[i].type, .count = 1},
            .in_two_floats = statistics[i].is_total && real == SCALAR_FLOAT};
        TRY(add_named(draws, output.field.name, output, source, err));
    }
    return true;
}

static bool add_pointwise(Draws *draws, Source *source, Error *err) {
    const Job *job = draws->chains->job;
    Output terms = {"log_likelihood", .field = pointwise_field(job)};
    Output prior = {"log_prior", .field = {.name = "joint", .type = job->model.real, .count = 1}};
    TRY(add_named(draws, "observations", terms, source, err));
    return job->config.output.pointwise == POINTWISE_ALL ||
           !model_function(&job->model, "log_prior") ||
           add_named(draws, "log_prior", prior, source, err);
}

// ArviZ needs the same rows in the terms, the observations and their predictions. What is predicted
// for the other rows gets a group of its own.
static bool leave_out_missing(Draws *draws, Error *err) {
    Job *job = draws->chains->job;
    Recorder *recorder = &draws->recorder;
    Axis axis = pointwise_field(job).axes[0];
    const bool *missing;
    RowChoice rest;
    TRY(pointwise_find_missing(job, &draws->chains->plan, &missing, err));
    if (!missing)
        return true;
    TRY(row_choice_of(job->arena, &axis, missing, false, &job->observed_rows, err) &&
        row_choice_of(job->arena, &axis, missing, true, &rest, err));
    for (size_t i = 0, count = recorder->outputs.count; i < count; i++) {
        Output *output = &recorder->outputs.items[i];
        bool is_predicted = strcmp(output->group, "posterior_predictive") == 0;
        if (is_predicted || strcmp(output->group, "log_likelihood") == 0)
            output->rows = job->observed_rows;
        TRY(!is_predicted || !row_choice_cuts(&rest, &output->field) ||
            recorder_add_twin(job->arena, recorder, i, UNOBSERVED_GROUP, rest, err));
    }
    return true;
}

static bool add_params(Draws *draws, const Layout *params, Source *source, Error *err) {
    size_t *offsets;
    Job *job = draws->chains->job;
    TRY(recorder_add_struct(job, &draws->recorder,
                            job->config.mcmc.prior_only ? PRIOR_GROUP : "posterior", params,
                            &offsets, err));
    glue_write_emit(params, "shared", offsets,
                    draws->chains->plan.by_group ? glue_open_shared_loop : glue_open_loops, source);
    return true;
}

static bool add_outputs(Draws *draws, const Layout *predicted, Source *source, Error *err) {
    Job *job = draws->chains->job;
    const Layout *const layouts[] = {model_struct(&job->model, "Params"), predicted};
    TRY(recorder_check_saved(&job->config, layouts, LENGTH(layouts), err));
    TRY(add_params(draws, layouts[0], source, err));
    TRY(job->fit.path || add_statistics(draws, source, err));
    bool is_pointwise = job->config.output.log_likelihood && !job->model.omits_likelihood;
    TRY(!is_pointwise || add_pointwise(draws, source, err));
    TRY(!predicted || predictions_plan(draws->chains, &draws->recorder, predicted, source, err));
    job->observed_rows = (RowChoice){0};
    Output total = {"sample_stats",
                    .field = {.name = TOTAL_LIKELIHOOD, .type = job->model.real, .count = 1}};
    TRY(!job->prior_path || add_named(draws, TOTAL_LIKELIHOOD, total, source, err));
    TRY(!is_pointwise || draws->chains->plan.fits || leave_out_missing(draws, err));
    source_printf(source, "#define SIMRUN_REPLAYS %d\n", job->fit.path != NULL);
    source_printf(source, "#define SIMRUN_PREDICTS %d\n#define SIMRUN_OUTPUT_END %zu\n",
                  predicted != NULL, draws->recorder.item_bytes);
    source_include(source, "engine/posterior/driver/emit.cl");
    return true;
}

// The draws of each chain that the run will reach, unless it has made more than `least` already.
static size_t next_length(const Chains *chains, size_t least) {
    const Config *config = &chains->job->config;
    return config->mcmc.draws ? config->mcmc.draws
                              : stopping_point(least, chains->plan.chains, config->mcmc.target_ess);
}

bool draws_plan(Draws *draws, Source *source, Error *err) {
    Job *job = draws->chains->job;
    const Plan *plan = &draws->chains->plan;
    Recorder *recorder = &draws->recorder;
    const Layout *predicted = model_function(&job->model, "predict") && !job->prior_path
                                  ? model_struct(&job->model, "Predicted")
                                  : NULL;
    TRY(add_outputs(draws, predicted, source, err));

    size_t staged = (SIMRUN_DRAW_POSITION + plan->space.dimension) * scalar_size(job->model.real);
    if (job->fit.path)
        staged = model_struct(&job->model, "Params")->bytes;
    LeadingAxes axes = {2, {"chain", "draw"}, {plan->chains, next_length(draws->chains, 0)}, 0};
    recorder->grows = !job->config.mcmc.draws;
    recorder_plan(recorder, axes, draws->chains->share, staged);
    if (plan->fits)
        recorder_plan_one_batch(
            recorder, stopping_common_length(&job->config, plan->fits, recorder->item_bytes));
    const DeviceInfo *device = job->device_info;
    size_t room = device->is_gpu ? GPU_STAGED_BYTES : CPU_STAGED_BYTES;
    draws->most_staged = clamp_size(room / staged / plan->chains / recorder->longest_batch, 1,
                                    plan->fits ? 1 : MOST_STAGED);
    draws->staged_bytes = (double)(staged * draws->most_staged) *
                          (double)(chains_padded(draws->chains) * recorder->longest_batch);

    size_t predicted_bytes = predicted ? predictions_worker_bytes(plan, predicted) : 0;
    size_t items =
        device->units * (device->is_gpu ? GPU_EMITTERS : CPU_EMITTERS) / max_size(plan->fits, 1);
    size_t each = plan_worker_items(plan);
    size_t wanted = min_size(max_size(items / each, device->units),
                             EMITTER_BYTES / (plan->storage_bytes + predicted_bytes));
    draws->emitters =
        round_up(clamp_size(wanted, 1, recorder->room) * each, plan->group_chains * plan->slices);
    size_t workers = draws->emitters / each;
    draws->batch_bytes = (double)recorder->item_bytes * (double)recorder->room +
                         (double)workers * (double)predicted_bytes;
    return true;
}

bool draws_open(Draws *draws, Error *err) {
    draws->chains->launch.batch_room = (unsigned)draws->recorder.room;
    TRY(program_kernel(draws->chains->program, "simrun_emit", &draws->emit, err));
    return recorder_open(draws->chains->job, &draws->recorder, err);
}

size_t draws_made(const Chains *chains) {
    return chains->sampled / chains->launch.thin;
}

static bool advance_to(Chains *chains, size_t transitions, Pace *pace, Progress *progress,
                       Error *err) {
    while (chains->sampled < transitions) {
        size_t length = pace_begin(pace, transitions - chains->sampled);
        TRY(chains_advance(chains, length, err));
        TRY(device_finish(chains->job->device, err));
        pace_end(pace, length);
        progress_show(progress, (double)chains->sampled * (double)chains->plan.chains);
        TRY(job_pause(chains->job, pace, err));
    }
    return true;
}

// A batch that is not full is taken again later.
static bool take_batches(Draws *draws, Error *err) {
    Chains *chains = draws->chains;
    for (size_t made = draws_made(chains), first = draws->first; first < made;) {
        size_t full = recorder_batch_from(&draws->recorder, first);
        size_t count = min_size(full, made - first);
        chains->launch.first = (unsigned)first;
        chains->launch.count = (unsigned)count;
        chains->launch.staged = (unsigned)(first - draws->first_staged);
        TRY(chains_launch_on(chains, draws->emit, draws->emitters, draws->recorder.batch, err));
        TRY(recorder_take_batch(&draws->recorder, first, count, count, err));
        first += count;
        draws->first = count == full ? first : draws->first;
    }
    return true;
}

bool draws_flush(Draws *draws, size_t *written, Error *err) {
    *written = draws_made(draws->chains);
    return take_batches(draws, err) && recorder_wait(&draws->recorder, err);
}

bool draws_sum_tallies(const Chains *chains, uint64_t *totals, Error *err) {
    size_t count = chains->share.count * SIMRUN_TALLIES;
    Arena scratch = {0};
    uint64_t *tallies;
    bool ok = NEW(&scratch, tallies, count, err) &&
              buffer_read(chains->tallies, 0, count * sizeof *tallies, tallies, err);
    for (size_t i = 0; ok && i < count; i++)
        totals[i % SIMRUN_TALLIES] += tallies[i];
    arena_free(&scratch);
    return ok && cluster_sum(totals, SIMRUN_TALLIES, err);
}

// Even chains take one batch at a time, which is written while they make the next.
static bool sample_until(Draws *draws, size_t length, Pace *pace, Progress *progress, Error *err) {
    Chains *chains = draws->chains;
    size_t thin = chains->launch.thin;
    draws->first = draws_made(chains);
    if (length > draws->recorder.axes.lengths[1])
        TRY(recorder_grow(chains->job, &draws->recorder, length, err));
    chains->launch.draws = (unsigned)length;
    progress->total = (double)(length * thin) * (double)chains->plan.chains;
    while ((draws->first = draws_made(chains)) < length) {
        draws->first_staged = draws->first;
        size_t end = draws->first, batches = pace->is_uneven ? draws->most_staged : 1;
        while (end < length && batches-- > 0)
            end += recorder_batch_from(&draws->recorder, end);
        chains->launch.batch_start =
            (unsigned)(chains->transitions - chains->sampled + draws->first * thin);
        TRY(advance_to(chains, end * thin, pace, progress, err) && take_batches(draws, err));
    }
    return recorder_wait(&draws->recorder, err);
}

static bool read_standing(const Draws *draws, const uint64_t *totals, Standing *standing,
                          Error *err) {
    const Chains *chains = draws->chains;
    Job *job = chains->job;
    size_t made = chains->plan.chains * draws_made(chains);
    // The lower rungs of a ladder are not tallied, but each costs about as much as the top.
    size_t rungs = max_size(chains->tuner->ladder.plan.bottom, 1);
    Effort effort = {(double)(totals[SIMRUN_EVALUATIONS] * rungs), (double)chains->transitions,
                     (double)made * (double)draws->recorder.item_bytes,
                     stiffness_may_retry(chains->tuner) ? totals[SIMRUN_DIVERGENCES] : 0};
    Arena scratch = {0};
    Analysis analysis;
    RunShape shape = {chains->plan.chains, draws_made(chains), chains->plan.superchain_length};
    Goal goal = stopping_goal(shape, effort, job->config.mcmc.target_ess);
    bool ok = job_measure_draws(job, &scratch, shape.chains_per_superchain, goal, &analysis, err);
    if (ok)
        *standing = stopping_decide(&analysis, effort, job->config.mcmc.target_ess);
    arena_free(&scratch);
    return ok;
}

// The root reads the draws, and tells the other ranks.
static bool find_standing(const Draws *draws, Standing *standing, Error *err) {
    uint64_t totals[SIMRUN_TALLIES] = {0};
    TRY(draws_sum_tallies(draws->chains, totals, err));
    TRY(!cluster_is_root() || read_standing(draws, totals, standing, err));
    return cluster_broadcast(standing, sizeof *standing, err);
}

static bool sample_to_target(Draws *draws, Pace *pace, Progress *progress, Error *err) {
    Chains *chains = draws->chains;
    Standing standing = {SAMPLING_GOES_ON, 0};
    for (size_t least = draws_made(chains); standing.stopping == SAMPLING_GOES_ON;
         least = draws_made(chains) + 1) {
        TRY(sample_until(draws, next_length(chains, least), pace, progress, err));
        double start = clock_seconds();
        TRY(find_standing(draws, &standing, err));
        double looking = clock_seconds() - start;
        progress_leave_out(progress, looking);
        chains->job->seconds.diagnostics += looking;
        snprintf(progress->remark, sizeof progress->remark, "ESS so far %.0f", standing.least_ess);
    }
    if (standing.stopping == RETRIES_NEEDED)
        return stiffness_start_again(chains->job, err);
    if (standing.stopping == CHAINS_STAY_APART)
        log_note("Sampling stops at %zu draws, since the chains stay far apart",
                 draws_made(chains));
    if (standing.stopping == BUDGET_SPENT)
        log_note("Sampling has spent its budget at %zu draws, with an ESS of %.0f; a larger "
                 "number for draws goes on from here",
                 draws_made(chains), floor(standing.least_ess));
    return true;
}

bool draws_sample(Draws *draws, Error *err) {
    Chains *chains = draws->chains;
    Job *job = chains->job;
    Pace pace = pace_new(job->config.run.launch_length);
    pace.is_uneven = chains->plan.retries;
    Progress progress = progress_start("Sampling", "transitions", 0);
    progress_continue(&progress, (double)(chains->sampled * chains->plan.chains),
                      &job->seconds.sampling);
    bool sampled = job->config.mcmc.draws
                       ? sample_until(draws, job->config.mcmc.draws, &pace, &progress, err)
                       : sample_to_target(draws, &pace, &progress, err);
    TRY(recorder_wait(&draws->recorder, err) && sampled);
    progress_finish(&progress);
    return true;
}
