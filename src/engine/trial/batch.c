#include "engine/trial/batch.h"

#include <math.h>

#include "engine/faults.h"
#include "engine/precision/pilot.h"
#include "engine/trial/protocol.h"
#include "engine/trial/sobol.h"
#include "model/glue/fields.h"
#include "model/glue/trial.h"

enum { MOST_ARGUMENTS = 12 };

static bool write_source(Batch *batch, const size_t *sample_offsets, Source *source, Error *err) {
    const Job *job = batch->job;
    TrialPlan *plan = &batch->plan;
    const struct {
        const char *name;
        ptrdiff_t value;
    } constants[] = {
        {"ANTITHETIC", job->config.trial.antithetic},
        {"SOBOL_DIMENSIONS", plan->is_sobol ? SOBOL_DIMENSIONS : 0},
        {"WRITTEN_NUMBERS", (ptrdiff_t)plan->written_numbers},
        {"NUMBERS", (ptrdiff_t)plan->numbers},
        {"FIELDS", (ptrdiff_t)plan->outcome->fields.count},
        {"REMAINDERS", plan->rows > plan->numbers},
        {"RATIO", plan->ratio},
        {"WEIGHT", plan->weight},
        {"BLOCK", (ptrdiff_t)plan->block},
        {"BINS", (ptrdiff_t)job->config.trial.bins},
        {"COUNTER_WORDS", (ptrdiff_t)plan->counters.words},
        {"COUNTER_FRACTION_BITS", plan->counters.fraction_bits},
        {"COUNTED_RATIO_BITS", COUNTER_GREATEST_RATIO_BITS},
        {"MOMENT_GROUP", (ptrdiff_t)plan->moment_group},
        {"HISTOGRAM_GROUP", (ptrdiff_t)plan->histogram_group},
    };
    for (size_t i = 0; i < LENGTH(constants); i++)
        source_printf(source, "#define SIMRUN_%s (%td)\n", constants[i].name, constants[i].value);
    source_include(source, "engine/trial/protocol.h");
    TRY(model_write(&job->model, source, err));
    glue_write_clear(plan->written, "private", source);
    glue_write_emit(plan->written, "private", sample_offsets, glue_open_loops, source);
    glue_write_stage(plan->written, plan->rows - plan->numbers, source);
    glue_write_missing(plan->outcome, source);
    const Field *ratio =
        plan->ratio < 0 ? NULL : &plan->written->fields.items[plan->field_of[plan->ratio]];
    TRY(inputs_write_code(job, &plan->inputs, ratio, source, err));
    model_write_end(&job->model, source);
    if (plan->inputs.count)
        source_include(source, "engine/trial/derivatives.cl");
    source_include(source, "engine/trial/run.cl");
    source_include(source,
                   plan->ratio < 0 ? "engine/trial/moments.cl" : "engine/trial/importance.cl");
    if (plan->is_sobol)
        source_include(source, "engine/trial/scramblings.cl");
    if (plan_columns(plan))
        source_include(source, "engine/trial/products.cl");
    if (job->config.trial.bins)
        source_include(source, "engine/trial/histogram.cl");
    if (job->config.trial.quantiles.count) {
        source_include(source, "engine/trial/sketch.cl");
        source_include(source, "engine/trial/digits.cl");
    }
    return true;
}

static size_t value_bytes(const Batch *batch) {
    return batch->plan.rows * batch->plan.room * scalar_size(batch->job->model.real);
}

static bool build(Batch *batch, const size_t *sample_offsets, Error *err) {
    Job *job = batch->job;
    TrialPlan *plan = &batch->plan;
    Source source = source_new(job->arena);
    TRY(write_source(batch, sample_offsets, &source, err));
    TRY(job_build(job, &source, SPACE_PRIVATE, &batch->program, err));
    TRY(program_kernel(batch->program, "simrun_run_trials", &batch->kernel, err));
    plan->trial_group = min_size(plan->trial_group, kernel_max_group(batch->kernel));
    return true;
}

static bool open_variants(Batch *batch, Error *err) {
    batch->variants = (Variants){batch->job, &batch->plan.inputs, .failure = batch->failure};
    return !batch->plan.inputs.count || variants_open(&batch->variants, batch->program, err);
}

bool batch_open(Batch *batch, const size_t *sample_offsets, Error *err) {
    Job *job = batch->job;
    TrialPlan *plan = &batch->plan;
    TRY(build(batch, sample_offsets, err));
    TRY(!plan->is_sobol || sobol_send_tables(job, &batch->sobol, err));
    batch->is_strict = true;
    batch->piloted = -1;
    batch->pace = pace_new(job->config.run.launch_length);
    const BufferRequest requests[] = {
        {&batch->values, (double)value_bytes(batch), "the outcomes"},
        {&batch->failure, sizeof(simrun_failure), "the model's message"},
    };
    TRY(device_allocate(job->device, requests, LENGTH(requests), plan->outcome->origin, err));
    return open_variants(batch, err);
}

bool batch_rebuild(Batch *batch, const size_t *sample_offsets, Error *err) {
    return build(batch, sample_offsets, err) && open_variants(batch, err);
}

// A kernel needs some buffer for an argument that it does not use.
static Argument if_any(const Batch *batch, Buffer *buffer) {
    return BUFFER_ARGUMENT(buffer ? buffer : batch->failure);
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
        if_any(batch, saved ? samples->batch : NULL),
        VALUE_ARGUMENT(sample_room),
        VALUE_ARGUMENT(saved),
        VALUE_ARGUMENT(batch->is_strict),
        if_any(batch, batch->sobol),
        if_any(batch, batch->variants.data),
        if_any(batch, batch->variants.weights),
        VALUE_ARGUMENT(batch->piloted),
    };
    TRY(kernel_launch(batch->kernel, (Grid){end - begin, batch->plan.trial_group}, arguments,
                      LENGTH(arguments), err));
    return buffer_read(batch->failure, 0, sizeof *failure, failure, err);
}

bool batch_run_pilot(Batch *batch, uint32_t variant, size_t count, bool *is_sound, Error *err) {
    simrun_failure failure;
    batch->piloted = (int32_t)variant;
    TRY(launch_trials(batch, 0, (uint32_t)count, NULL, &failure, err));
    batch->piloted = -1;
    *is_sound = !failure.mark;
    return buffer_clear(batch->failure, 0, sizeof failure, err);
}

bool batch_read(const Batch *batch, size_t number, size_t first, size_t count, void *reals,
                Error *err) {
    size_t size = scalar_size(batch->job->model.real);
    return buffer_read(batch->values, (number * batch->plan.room + first) * size, count * size,
                       reals, err);
}

static bool read_number(const Batch *batch, size_t number, uint32_t place, double *value,
                        Error *err) {
    double stored;
    TRY(batch_read(batch, number, place, 1, &stored, err));
    *value = scalar_load(batch->job->model.real, &stored);
    return true;
}

static bool check_ratio(const Batch *batch, uint32_t place, size_t trial, Error *err) {
    const Job *job = batch->job;
    double ratio;
    TRY(read_number(batch, (size_t)batch->plan.ratio, place, &ratio, err));
    if (ratio >= 0 && ratio <= SIMRUN_GREATEST_RATIO)
        return true;
    error_set(err, STATUS_FAILED, plan_field(&batch->plan, (size_t)batch->plan.ratio)->origin,
              "trial %zu sets the likelihood ratio '%s' to %g, but it must be from 0 to 1e30; set "
              "it to the trial's true density over the density that drew it, not to the logarithm",
              trial, job->config.trial.importance, isnan(ratio) ? NAN : ratio);
    return !isfinite(ratio) &&
           error_blame_single(err, "the likelihood ratio is not finite in single");
}

static bool check_outcome(const Batch *batch, uint32_t place, size_t trial, Error *err) {
    TRY(batch->plan.ratio < 0 || check_ratio(batch, place, trial, err));
    for (size_t number = 0; number < batch->plan.numbers; number++) {
        const Field *field = plan_field(&batch->plan, number);
        double value;
        TRY(read_number(batch, number, place, &value, err));
        if (isfinite(value) || (isnan(value) && field->marks.missing))
            continue;
        const char *name = plan_number_name(batch->job->arena, &batch->plan, number, err);
        TRY(name);
        if (number >= batch->plan.written_numbers) {
            error_set(err, STATUS_FAILED, field->origin,
                      "in trial %zu the derivative %s is not finite; leave that input out of "
                      "[trial] derivatives, or move it from where the model is singular",
                      trial, name);
            return error_blame_single(err, "%s is not finite in single", name);
        }
        error_set(err, STATUS_FAILED, field->origin,
                  "trial %zu sets %s to %s, and leaving it out would bias the mean; correct the "
                  "model or, if such a trial has no value, %s",
                  trial, name,
                  isnan(value) ? "NaN"
                  : value > 0  ? "infinity"
                               : "-infinity",
                  field->marks.missing ? "set it to NAN"
                  : isnan(value)       ? "mark the field MISSING"
                                       : "set it to NAN and mark the field MISSING");
        return error_blame_single(err, "%s is not finite in single", name);
    }
    return true;
}

static bool report_failure(Batch *batch, uint32_t place, Error *err) {
    simrun_failure failure;
    size_t trial = batch->first + batch->share.first + place;
    TRY(launch_trials(batch, place, place + 1, NULL, &failure, err));
    if (failure.fault.check)
        return report_fault(batch->job, failure.fault, err, "in trial %zu", trial);
    TRY(failure.message[0] || check_outcome(batch, place, trial, err));
    return fail(err, "%s: trial %zu failed: %s", batch->job->config.model.file, trial,
                failure.message);
}

static void choose_trials(Batch *batch, size_t first, size_t count, bool saves) {
    batch->saves = saves;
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
    if (failure.mark && !report_failure(batch, ~failure.mark, err)) {
        if (batch->plan.inputs.differenced)
            error_append(
                err, "\nFor its derivatives, each trial also runs with the inputs moved a little");
        pilot_retry_failure(batch->job, batch->first + batch->share.first + ~failure.mark, err);
        return false;
    }
    pace_end(&batch->pace, waves);
    return true;
}

// Whether the outcomes so far are just those of consecutive trials, which fit a batch of any size.
static bool is_portable(const Batch *batch) {
    return cluster_size() == 1 && !batch->saves;
}

bool batch_fill(Batch *batch, size_t first, size_t count, const Recorder *samples, Error *err) {
    size_t begun = is_portable(batch) && !samples && first == batch->first ? batch->done : 0;
    if (first != batch->first || count != batch->count || (samples && !batch->saves)) {
        choose_trials(batch, first, count, samples != NULL);
        batch->done = min_size(begun, count);
    }
    do {
        TRY(batch->done == batch->share.count || run_more(batch, samples, err));
        batch->is_filling = batch->done < batch->share.count;
        TRY(job_pause_midway(batch->job, &batch->is_filling, err));
    } while (batch->is_filling);
    return true;
}

// They are stored as [row][trial]. A smaller batch takes as many as it has room for.
static bool keep_outcomes(Batch *batch, Snapshot *snapshot, Error *err) {
    size_t real = scalar_size(batch->job->model.real), pitch = batch->plan.room * real;
    uint64_t stored[] = {batch->first, batch->done};
    TRY(KEEP(snapshot, "outcome_trials", stored, err));
    if (snapshot->is_loading) {
        choose_trials(batch, stored[0], min_size(stored[1], batch->plan.room), false);
        batch->done = batch->count;
    }
    size_t row_bytes = stored[1] * real, held = batch->done * real;
    Arena scratch = {0};
    char *rows = arena_alloc(&scratch, batch->plan.rows, row_bytes, err);
    bool kept = rows != NULL;
    for (size_t row = 0; kept && !snapshot->is_loading && row < batch->plan.rows; row++)
        kept = buffer_read(batch->values, row * pitch, held, rows + row * row_bytes, err);
    kept = kept && keep_bytes(snapshot, "outcomes", rows, batch->plan.rows * row_bytes, err);
    for (size_t row = 0; kept && snapshot->is_loading && row < batch->plan.rows; row++)
        kept = buffer_write(batch->values, row * pitch, held, rows + row * row_bytes, err);
    arena_free(&scratch);
    return kept;
}

static bool keep_buffers(Batch *batch, const Recorder *samples, Snapshot *snapshot, Error *err) {
    uint64_t chosen[] = {batch->first, batch->count, batch->saves};
    TRY(keep_division(snapshot, batch->plan.room, &batch->is_filling, err));
    if (!batch->is_filling)
        return true;
    TRY(KEEP(snapshot, "batch", chosen, err));
    if (snapshot->is_loading)
        choose_trials(batch, chosen[0], chosen[1], chosen[2]);
    return keep_own_count(snapshot, "batch_done", &batch->done, err) &&
           keep_own_buffer(snapshot, "batch_values", batch->values, value_bytes(batch), err) &&
           (!batch->saves || keep_own_buffer(snapshot, "batch_samples", samples->batch,
                                             samples->item_bytes * samples->room, err));
}

bool batch_keep(Batch *batch, const Recorder *samples, Snapshot *snapshot, Error *err) {
    bool has_outcomes = batch->is_filling && is_portable(batch), knows_strictness;
    TRY(snapshot_has(snapshot, "is_strict", &knows_strictness, err));
    batch->is_strict &= knows_strictness;
    TRY(!knows_strictness || KEEP(snapshot, "is_strict", batch->is_strict, err));
    if (snapshot->is_loading)
        TRY(snapshot_has(snapshot, "outcomes", &has_outcomes, err) &&
            snapshot_has(snapshot, "batch", &batch->is_filling, err));
    if (has_outcomes)
        return cluster_size() > 1 || keep_outcomes(batch, snapshot, err);
    return !batch->is_filling || keep_buffers(batch, samples, snapshot, err);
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
    size_t groups = blocks.count * batch->plan.numbers * (1 + results->more_groups);
    Grid grid = {groups * results->group, results->group};
    TRY(batch_launch(batch, results->kernel, grid, more, more_count, err));
    TRY(blocks.count == 0 || buffer_read(results->buffer, 0, blocks.count * bytes,
                                         (char *)results->fetched + blocks.first * bytes, err));
    return cluster_gather_everywhere(blocks, bytes, results->fetched, err);
}

void block_results_add(const Batch *batch, const BlockResults *results, size_t first, size_t count,
                       double *sums) {
    // A GPU waits for this loop, so the choice of type stays outside it.
    if (batch->job->model.real == SCALAR_DOUBLE) {
        const double *doubles = (const double *)results->fetched + first;
        for (size_t k = 0; k < count; k++)
            sums[k] += doubles[k];
    } else {
        const float *floats = (const float *)results->fetched + first;
        for (size_t k = 0; k < count; k++)
            sums[k] += floats[k];
    }
}
