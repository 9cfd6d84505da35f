#include "engine/trial/trial.h"

#include "engine/progress.h"
#include "engine/trial/histograms.h"
#include "engine/trial/quantiles.h"
#include "engine/trial/steps.h"
#include "engine/trial/target.h"
#include "model/glue/fields.h"

enum { SAMPLE_BATCH_BYTES = 8 << 20, SAMPLE_ALIGNMENT = 16 };

typedef struct {
    Batch batch;
    Recorder samples;
    Estimates estimates;
    Histograms histograms;
    Sketches sketches;
    Quantiles quantiles;
    Target target;
    bool is_finished;
} Trials;

// While trials are being saved, a batch is short enough for the host to hold two.
static bool plan_samples(Job *job, const TrialPlan *plan, Recorder *samples, size_t **offsets,
                         Error *err) {
    TRY(recorder_check_saved(&job->config, &plan->written, 1, err));
    TRY(recorder_add_struct(job, samples, "samples", plan->written, offsets, err));
    size_t save = job->config.trial.save;
    size_t fitting = round_up(SAMPLE_BATCH_BYTES / samples->item_bytes, plan->block);
    samples->axes =
        (LeadingAxes){1, {"trial"}, {save}, min_size(min_size(fitting, plan->room), save)};
    size_t made = round_up(samples->axes.batch_length, plan->block);
    samples->room = samples->host_room = round_up(made, SAMPLE_ALIGNMENT);
    for (size_t i = 0; !save && i < plan->written->fields.count; i++)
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

    bool is_contradicted;
    TRY(batch_open(batch, sample_offsets, err) && steps_check_paths(batch, &is_contradicted, err));
    TRY(!is_contradicted || batch_rebuild(batch, sample_offsets, err));
    TRY(estimates_open(batch, &trials->estimates, err));
    TRY(histograms_open(&trials->histograms, err));
    TRY(sketches_open(batch, &trials->sketches, err));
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

// The trials that every figure has counted. Histograms and sketches start behind the estimates
// when a saved state lacks them, and the trials are then repeated for them alone.
static size_t trials_counted(const Trials *trials) {
    size_t counted = trials->estimates.totals.trials;
    if (trials->histograms.bins)
        counted = min_size(counted, trials->histograms.totals.trials);
    return trials->sketches.items ? min_size(counted, trials->sketches.trials) : counted;
}

// A batch ends where the estimates or the histograms stand, so that they can go on with the next.
static size_t batch_end(const Trials *trials, size_t first) {
    size_t end = min_size(first + batch_room(&trials->batch), trials->target.next_check);
    const size_t stops[] = {trials->estimates.totals.trials, trials->histograms.totals.trials};
    for (size_t i = 0; i < LENGTH(stops); i++)
        end = stops[i] > first ? min_size(end, stops[i]) : end;
    return end;
}

// The last batch that saves any trials ends with their block.
static bool run_batch(Trials *trials, Error *err) {
    Batch *batch = &trials->batch;
    Recorder *samples = &trials->samples;
    size_t first = trials_counted(trials), count = batch_end(trials, first) - first;
    bool is_new = first == trials->estimates.totals.trials;
    size_t saved =
        is_new && first < samples->axes.lengths[0] ? recorder_batch_from(samples, first) : 0;
    if (saved)
        count = min_size(count, round_up(saved, batch->plan.block));
    saved = min_size(saved, count);
    TRY(batch_fill(batch, first, count, saved ? samples : NULL, err));
    TRY(!saved || recorder_take_steps(samples, batch->share, first, saved, err));
    TRY(estimates_measure(&trials->estimates, err));
    TRY(histograms_add(&trials->histograms, &trials->estimates, err));
    TRY(sketches_add(&trials->sketches, err));
    if (!is_new)
        return true;
    TRY(estimates_add(&trials->estimates, err));
    target_check(&trials->target, &trials->estimates);
    return target_check_precision(&trials->target, &trials->estimates, err);
}

static bool has_more_batches(const Job *job, const Trials *trials) {
    size_t done = trials->estimates.totals.trials;
    return trials_counted(trials) < done ||
           (done < job->config.trial.trials && !trials->target.is_over);
}

static bool run_batches(Job *job, Trials *trials, Error *err) {
    target_catch_up(&trials->target, &trials->estimates);
    Progress progress = progress_start("Running", "trials", trials->target.expected);
    progress_continue(&progress, (double)trials_counted(trials), &job->seconds.sampling);
    while (has_more_batches(job, trials)) {
        TRY(run_batch(trials, err));
        progress.total = trials->target.expected;
        progress_show(&progress, (double)trials_counted(trials));
        TRY(job_pause(job, NULL, err));
    }
    progress.total = (double)trials->estimates.totals.trials;
    progress_finish(&progress);
    job->profile.work = (Work){progress.total, progress.unit};
    return true;
}

static bool flush(void *run, size_t *committed, Error *err) {
    Trials *trials = run;
    *committed = trials->estimates.totals.trials;
    return recorder_wait(&trials->samples, err);
}

// The final state serves only a longer run, and goes into every result. So it leaves out the
// sketches, which are large, and which that run makes again.
static bool keep(void *run, Snapshot *snapshot, Error *err) {
    Trials *trials = run;
    bool is_final = trials->is_finished;
    TRY(estimates_keep(&trials->estimates, is_final, snapshot, err));
    if (trials->estimates.totals.trials > 0) {
        TRY(histograms_keep(&trials->histograms, is_final, snapshot, err));
        TRY(is_final || (sketches_keep(&trials->sketches, snapshot, err) &&
                         quantiles_keep(&trials->quantiles, snapshot, err)));
    }
    return batch_keep(&trials->batch, &trials->samples, snapshot, err);
}

static bool describe_run(void *run, Error *err) {
    const Trials *trials = run;
    const Batch *batch = &trials->batch;
    return estimates_write(&trials->estimates, err) && target_write(&trials->target, err) &&
           inputs_describe(batch->job, &batch->plan.inputs, err) && steps_describe(batch, err);
}

bool trial_run(Job *job, Error *err) {
    Trials trials;
    TRY(open_trials(job, &trials, err) && create_result(job, &trials, err));
    TRY(steps_choose(&trials.batch, err));
    TRY(job_begin(job, (Keeper){&trials, flush, "samples", "trial", keep, describe_run}, err));
    bool ran = run_batches(job, &trials, err);
    Error ignored;
    TRY(recorder_wait(&trials.samples, ran ? err : &ignored) && ran);
    TRY(estimates_check_ratios(&trials.estimates, err));
    TRY(sketches_gather(&trials.sketches, err));
    TRY(quantiles_finish(&trials.quantiles, &trials.sketches, err));
    trials.is_finished = true;
    TRY(job_conclude(job, false, err) && describe_run(&trials, err));
    return histograms_write(&trials.histograms, err) && quantiles_write(&trials.quantiles, err) &&
           sketches_write(&trials.sketches, err);
}
