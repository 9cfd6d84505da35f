#include "engine/trial/batch.h"

#include "engine/trial/protocol.h"
#include "model/glue/fields.h"
#include "model/glue/trial.h"

enum { MOST_ARGUMENTS = 8 };

static void write_source(const Batch *batch, const size_t *sample_offsets, Source *source) {
    const Job *job = batch->job;
    const TrialPlan *plan = &batch->plan;
    const struct {
        const char *name;
        size_t value;
    } constants[] = {
        {"ANTITHETIC", job->config.trial.antithetic},
        {"NUMBERS", plan->numbers},
        {"BLOCK", plan->block},
        {"BINS", job->config.trial.bins},
        {"MOMENT_GROUP", plan->moment_group},
        {"HISTOGRAM_GROUP", plan->histogram_group},
    };
    for (size_t i = 0; i < LENGTH(constants); i++)
        source_printf(source, "#define SIMRUN_%s %zu\n", constants[i].name, constants[i].value);
    model_write(&job->model, source);
    glue_write_clear(plan->outcome, "private", source);
    glue_write_emit(plan->outcome, "private", sample_offsets, source);
    glue_write_stage(plan->outcome, source);
    model_write_end(&job->model, source);
    source_include(source, "engine/trial/run.cl");
    source_include(source, "engine/trial/moments.cl");
    if (job->config.trial.bins)
        source_include(source, "engine/trial/histogram.cl");
    if (job->config.trial.quantiles.count)
        source_include(source, "engine/trial/digits.cl");
}

static size_t value_bytes(const Batch *batch) {
    return batch->plan.numbers * batch->plan.room * scalar_size(batch->job->model.real);
}

bool batch_open(Batch *batch, const size_t *sample_offsets, Error *err) {
    Job *job = batch->job;
    TrialPlan *plan = &batch->plan;
    Source source = source_new(job->arena);
    write_source(batch, sample_offsets, &source);
    TRY(job_build(job, &source, SPACE_PRIVATE, &batch->program, err));
    TRY(program_kernel(batch->program, "simrun_run_trials", &batch->kernel, err));
    plan->trial_group = min_size(plan->trial_group, kernel_max_group(batch->kernel));
    batch->pace = pace_new(job->config.run.launch_length);
    const BufferRequest requests[] = {
        {&batch->values, (double)value_bytes(batch), "the outcomes"},
        {&batch->failure, sizeof(simrun_failure), "the model's message"},
    };
    return device_allocate(job->device, requests, LENGTH(requests), plan->outcome->origin, err);
}

// Runs places `begin` to `end` - 1, and waits for them.
static bool launch_trials(Batch *batch, uint32_t begin, uint32_t end, const Recorder *samples,
                          simrun_failure *failure, Error *err) {
    uint32_t room = (uint32_t)batch->plan.room, sample_room = samples ? (uint32_t)samples->room : 0;
    uint32_t saved = samples ? end : 0;
    uint64_t first = batch->first + batch->share.first;
    const Argument arguments[] = {
        BUFFER_ARGUMENT(batch->job->data_buffer),
        BUFFER_ARGUMENT(batch->values),
        VALUE_ARGUMENT(room),
        VALUE_ARGUMENT(batch->job->config.run.seed),
        VALUE_ARGUMENT(first),
        VALUE_ARGUMENT(begin),
        VALUE_ARGUMENT(end),
        BUFFER_ARGUMENT(batch->failure),
        BUFFER_ARGUMENT(saved ? samples->batch : batch->failure), // unused unless `saved`
        VALUE_ARGUMENT(sample_room),
        VALUE_ARGUMENT(saved),
    };
    TRY(kernel_launch(batch->kernel, (Grid){end - begin, batch->plan.trial_group}, arguments,
                      LENGTH(arguments), err));
    return buffer_read(batch->failure, 0, sizeof *failure, failure, err);
}

static bool report_failure(Batch *batch, uint32_t place, Error *err) {
    simrun_failure failure;
    TRY(launch_trials(batch, place, place + 1, NULL, &failure, err));
    return fail(err, "%s: trial %zu failed: %s", batch->job->config.model.file,
                batch->first + batch->share.first + place, failure.message);
}

static void choose_trials(Batch *batch, size_t first, size_t count) {
    batch->first = first;
    batch->count = count;
    batch->share = cluster_share(count, batch->plan.block);
    batch->done = 0;
}

static bool run_more(Batch *batch, const Recorder *samples, Error *err) {
    size_t wave = batch->plan.wave, begin = batch->done, count = batch->share.count;
    size_t waves = pace_begin(&batch->pace, divide_up(count - begin, wave));
    batch->done = min_size(begin + waves * wave, count);
    simrun_failure failure;
    TRY(launch_trials(batch, (uint32_t)begin, (uint32_t)batch->done, samples, &failure, err));
    if (failure.mark)
        return report_failure(batch, ~failure.mark, err);
    pace_end(&batch->pace, waves);
    return true;
}

bool batch_fill(Batch *batch, size_t first, size_t count, const Recorder *samples, Error *err) {
    if (first != batch->first || count != batch->count)
        choose_trials(batch, first, count);
    do {
        TRY(batch->done == batch->share.count || run_more(batch, samples, err));
        batch->is_filling = batch->done < batch->share.count;
        TRY(job_pause_midway(batch->job, &batch->is_filling, err));
    } while (batch->is_filling);
    return true;
}

bool batch_keep(Batch *batch, const Recorder *samples, Snapshot *snapshot, Error *err) {
    size_t trials[] = {batch->first, batch->count};
    TRY(KEEP(snapshot, "is_filling", batch->is_filling, err));
    TRY(keep_division(snapshot, batch->plan.room, &batch->is_filling, err));
    if (!batch->is_filling)
        return true;
    TRY(KEEP(snapshot, "batch_trials", trials, err));
    if (snapshot->is_loading)
        choose_trials(batch, trials[0], trials[1]);
    return keep_own_count(snapshot, "batch_done", &batch->done, err) &&
           keep_own_buffer(snapshot, "batch_values", batch->values, value_bytes(batch), err) &&
           (!samples->batch || keep_own_buffer(snapshot, "batch_samples", samples->batch,
                                               samples->item_bytes * samples->room, err));
}

bool batch_launch(const Batch *batch, Kernel *kernel, Grid grid, const Argument *more,
                  size_t more_count, Error *err) {
    uint32_t room = (uint32_t)batch->plan.room, count = (uint32_t)batch->share.count;
    Argument arguments[MOST_ARGUMENTS] = {BUFFER_ARGUMENT(batch->values), VALUE_ARGUMENT(room),
                                          VALUE_ARGUMENT(count)};
    size_t used = 3;
    for (size_t i = 0; i < more_count; i++)
        arguments[used++] = more[i];
    return count == 0 || kernel_launch(kernel, grid, arguments, used, err);
}

static size_t result_bytes(const Batch *batch, const BlockResults *results, size_t blocks) {
    return blocks * batch->plan.numbers * results->width * scalar_size(batch->job->model.real);
}

bool block_results_open(const Batch *batch, const char *kernel, BlockResults *results, Error *err) {
    Device *device = batch->job->device;
    size_t bytes = result_bytes(batch, results, batch->plan.room / batch->plan.block);
    BufferRequest request = {&results->buffer, (double)bytes, "the totals of the outcomes"};
    TRY(program_kernel(batch->program, kernel, &results->kernel, err));
    TRY(device_allocate(device, &request, 1, batch->plan.outcome->origin, err));
    return device_allocate_pinned(device, bytes * cluster_size(), &results->fetched, err);
}

bool block_results_make(const Batch *batch, BlockResults *results, const Argument *more,
                        size_t more_count, Error *err) {
    Share blocks = cluster_share(batch_blocks(batch), 1);
    size_t bytes = result_bytes(batch, results, 1);
    Grid grid = {blocks.count * batch->plan.numbers * results->group, results->group};
    TRY(batch_launch(batch, results->kernel, grid, more, more_count, err));
    TRY(blocks.count == 0 || buffer_read(results->buffer, 0, blocks.count * bytes,
                                         (char *)results->fetched + blocks.first * bytes, err));
    return cluster_gather_everywhere(blocks, bytes, results->fetched, err);
}
