#include "engine/trial/trial.h"

#include "engine/progress.h"
#include "engine/trial/histograms.h"
#include "engine/trial/quantiles.h"
#include "engine/trial/target.h"
#include "model/glue/fields.h"

enum { SAMPLE_BATCH_BYTES = 8 << 20, SAMPLE_ALIGNMENT = 16 };

typedef struct {
    Batch batch;
    Recorder samples;
    Estimates estimates;
    Histograms histograms;
    Quantiles quantiles;
    Target target;
} Trials;

// While trials are being saved, a batch is short enough for the host to hold two.
static bool plan_samples(Job *job, const TrialPlan *plan, Recorder *samples, size_t **offsets,
                         Error *err) {
    TRY(recorder_check_saved(&job->config, &plan->outcome, 1, err));
    TRY(recorder_add_struct(job, samples, "samples", plan->outcome, offsets, err));
    size_t save = job->config.trial.save;
    size_t fitting = round_up(SAMPLE_BATCH_BYTES / samples->item_bytes, plan->block);
    samples->axes =
        (LeadingAxes){1, {"trial"}, {save}, min_size(min_size(fitting, plan->room), save)};
    size_t made =
        min_size(round_up(samples->axes.batch_length, plan->block), job->config.trial.trials);
    samples->room = samples->host_room = round_up(made, SAMPLE_ALIGNMENT);
    for (size_t i = 0; !save && i < plan->outcome->fields.count; i++)
        (*offsets)[i] = GLUE_NOT_SAVED;
    return true;
}

static bool open_trials(Job *job, Trials *trials, Error *err) {
    Batch *batch = &trials->batch;
    size_t *sample_offsets;
    *trials = (Trials){.batch = {.job = job}};
    TRY(trial_plan(job, &batch->plan, err));
    TRY(plan_samples(job, &batch->plan, &trials->samples, &sample_offsets, err));
    TRY(target_plan(batch, &trials->target, err));
    TRY(histograms_plan(batch, &trials->histograms, err));

    TRY(batch_open(batch, sample_offsets, err));
    TRY(estimates_open(batch, &trials->estimates, err));
    TRY(histograms_open(&trials->histograms, err));
    return quantiles_open(batch, &trials->quantiles, err);
}

static bool create_result(Job *job, Trials *trials, Error *err) {
    Recorder *samples = &trials->samples;
    BufferRequest request = {&samples->batch, (double)(samples->item_bytes * samples->room),
                             "the saved trials"};
    if (job->config.trial.save) {
        TRY(device_allocate(job->device, &request, 1, config_origin(&job->config, "trial.save"),
                            err));
        TRY(recorder_open(job, samples, err));
    } else {
        size_t doubles = trials->batch.plan.numbers * job->config.trial.bins;
        TRY(job_create_result(job, (double)(doubles * sizeof(double)), err));
    }
    return histograms_declare(&trials->histograms, err) &&
           quantiles_declare(&trials->quantiles, err);
}

// The last batch that saves any trials ends with their block.
static bool run_batch(Trials *trials, Error *err) {
    Batch *batch = &trials->batch;
    Recorder *samples = &trials->samples;
    size_t first = trials->estimates.trials, save = samples->axes.lengths[0];
    size_t count = min_size(batch_room(batch), trials->target.next_check - first);
    size_t saved = first < save ? recorder_batch_from(samples, first) : 0;
    if (saved)
        count = min_size(count, round_up(saved, batch->plan.block));
    TRY(batch_fill(batch, first, count, saved ? samples : NULL, err));
    TRY(!saved || recorder_take_steps(samples, batch->share, first, saved, err));
    TRY(estimates_add(&trials->estimates, err));
    TRY(histograms_add(&trials->histograms, &trials->estimates, err));
    TRY(quantiles_add(&trials->quantiles, err));
    return target_check(&trials->target, &trials->estimates, err);
}

static bool run_batches(Job *job, Trials *trials, Error *err) {
    Progress progress = progress_start("Running", "trials", trials->target.expected);
    progress_continue(&progress, (double)trials->estimates.trials, &job->seconds.sampling);
    while (trials->estimates.trials < job->config.trial.trials && !trials->target.is_met) {
        TRY(run_batch(trials, err));
        progress.total = trials->target.expected;
        progress_show(&progress, (double)trials->estimates.trials);
        TRY(job_pause(job, NULL, err));
    }
    progress.total = (double)trials->estimates.trials;
    progress_finish(&progress);
    job->profile.work = (Work){progress.total, progress.unit};
    return true;
}

static bool flush(void *run, size_t *committed, Error *err) {
    Trials *trials = run;
    *committed = trials->estimates.trials;
    return recorder_wait(&trials->samples, err);
}

static bool keep(void *run, Snapshot *snapshot, Error *err) {
    Trials *trials = run;
    return estimates_keep(&trials->estimates, snapshot, err) &&
           histograms_keep(&trials->histograms, &trials->estimates, snapshot, err) &&
           quantiles_keep(&trials->quantiles, snapshot, err) &&
           target_keep(&trials->target, snapshot, err) &&
           batch_keep(&trials->batch, &trials->samples, snapshot, err);
}

static bool describe_run(void *run, Error *err) {
    const Trials *trials = run;
    return estimates_write(&trials->estimates, err) && target_write(&trials->target, err);
}

bool trial_run(Job *job, Error *err) {
    Trials trials;
    TRY(open_trials(job, &trials, err) && create_result(job, &trials, err));
    TRY(job_begin(job, (Keeper){&trials, flush, "samples", "trial", keep, describe_run}, err));
    bool ran = run_batches(job, &trials, err);
    Error ignored;
    TRY(recorder_wait(&trials.samples, ran ? err : &ignored) && ran);
    TRY(quantiles_finish(&trials.quantiles, trials.estimates.trials, err));
    TRY(job_conclude(job, false, err) && describe_run(&trials, err));
    return histograms_write(&trials.histograms, err) && quantiles_write(&trials.quantiles, err);
}
