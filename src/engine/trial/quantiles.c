#include "engine/trial/quantiles.h"

#include <math.h>

#include "base/parse.h"
#include "engine/progress.h"
#include "engine/trial/protocol.h"

// Wide digits halve the passes, but take 512 KiB of counters for each search.
enum { WIDE_BITS = 16, NARROW_BITS = 8, MOST_WIDE_SEARCHES = 128, GROUP = 64 };

static uint32_t key_bits(const Quantiles *quantiles) {
    return 8 * (uint32_t)scalar_size(quantiles->batch->job->model.real);
}

static size_t counter_bytes(const Quantiles *quantiles) {
    return sizeof(uint64_t) << quantiles->bits;
}

static bool is_first_pass(const Quantiles *quantiles) {
    return quantiles->shift + quantiles->bits == key_bits(quantiles);
}

bool quantiles_open(Batch *batch, Quantiles *quantiles, Error *err) {
    Job *job = batch->job;
    NumberList probabilities = job->config.trial.quantiles;
    size_t searches = batch->plan.numbers * probabilities.count;
    *quantiles = (Quantiles){.batch = batch,
                             .probabilities = probabilities,
                             .searches = searches,
                             .bits = searches <= MOST_WIDE_SEARCHES ? WIDE_BITS : NARROW_BITS};
    if (!searches)
        return true;
    quantiles->shift = key_bits(quantiles) - quantiles->bits;
    const BufferRequest requests[] = {
        {&quantiles->prefix_buffer, (double)(searches * sizeof(uint64_t)), "the quantiles"},
        {&quantiles->count_buffer, (double)(searches * counter_bytes(quantiles)),
         "the quantiles' counts"},
    };
    TRY(device_allocate(job->device, requests, LENGTH(requests),
                        config_origin(&job->config, "trial.quantiles"), err));
    TRY(NEW(job->arena, quantiles->prefixes, searches, err));
    TRY(NEW(job->arena, quantiles->ranks, searches, err));
    TRY(NEW(job->arena, quantiles->fetched, (size_t)1 << quantiles->bits, err));
    return program_kernel(batch->program, "simrun_count_digits", &quantiles->kernel, err);
}

bool quantiles_declare(Quantiles *quantiles, Error *err) {
    Job *job = quantiles->batch->job;
    size_t count = quantiles->probabilities.count;
    const char **labels;
    if (!count)
        return true;
    TRY(NEW(job->arena, labels, count, err));
    for (size_t i = 0; i < count; i++)
        TRY(labels[i] = arena_printf(job->arena, err, "%s",
                                     number_text(quantiles->probabilities.items[i]).chars));
    Axis axis = {.name = "quantile", .labels = labels, .length = count};
    return datasets_declare(job, "quantiles", "", &axis, &quantiles->datasets, err);
}

// In the first pass no search has a prefix yet, so those of one number share their counters.
bool quantiles_add(Quantiles *quantiles, Error *err) {
    const Batch *batch = quantiles->batch;
    if (!quantiles->searches)
        return true;
    uint32_t searches_each =
        is_first_pass(quantiles) ? 1 : (uint32_t)quantiles->probabilities.count;
    const Argument arguments[] = {BUFFER_ARGUMENT(quantiles->prefix_buffer),
                                  VALUE_ARGUMENT(searches_each), VALUE_ARGUMENT(quantiles->shift),
                                  VALUE_ARGUMENT(quantiles->bits),
                                  BUFFER_ARGUMENT(quantiles->count_buffer)};
    Grid grid = {batch->plan.numbers * searches_each *
                     divide_up(batch->share.count, SIMRUN_DIGIT_RUN),
                 min_size(GROUP, kernel_max_group(quantiles->kernel))};
    return batch_launch(batch, quantiles->kernel, grid, arguments, LENGTH(arguments), err);
}

static bool settle_digit(Quantiles *quantiles, size_t search, Error *err) {
    size_t each = quantiles->probabilities.count, bytes = counter_bytes(quantiles);
    size_t digits = (size_t)1 << quantiles->bits, digit = 0;
    uint64_t *rank = &quantiles->ranks[search];
    size_t counters = is_first_pass(quantiles) ? search / each : search;
    TRY(buffer_read(quantiles->count_buffer, counters * bytes, bytes, quantiles->fetched, err));
    TRY(cluster_sum(quantiles->fetched, digits, err));
    if (is_first_pass(quantiles)) {
        uint64_t finite = 0;
        for (size_t k = 0; k < digits; k++)
            finite += quantiles->fetched[k];
        *rank = (uint64_t)ceil(quantiles->probabilities.items[search % each] * (double)finite);
    }
    for (; digit < digits && quantiles->fetched[digit] < *rank; digit++)
        *rank -= quantiles->fetched[digit];
    quantiles->prefixes[search] = quantiles->prefixes[search] << quantiles->bits | digit;
    return digit < digits ||
           fail(err, "the trials gave other outcomes when repeated for their quantiles; look in "
                     "the model for a variable that is never set, or an index out of range");
}

static bool send_prefixes(Quantiles *quantiles, Error *err) {
    return buffer_write(quantiles->prefix_buffer, 0, quantiles->searches * sizeof(uint64_t),
                        quantiles->prefixes, err);
}

static bool settle_digits(Quantiles *quantiles, Error *err) {
    for (size_t search = 0; search < quantiles->searches; search++)
        TRY(settle_digit(quantiles, search, err));
    TRY(buffer_clear(quantiles->count_buffer, 0, quantiles->searches * counter_bytes(quantiles),
                     err));
    return send_prefixes(quantiles, err);
}

static uint32_t later_passes(const Quantiles *quantiles) {
    return key_bits(quantiles) / quantiles->bits - 1;
}

static double all_repeated(const Quantiles *quantiles, size_t trials) {
    uint32_t passes = later_passes(quantiles) - 1 - quantiles->shift / quantiles->bits;
    return passes * (double)trials + (double)quantiles->repeated;
}

static bool begin_pass(Quantiles *quantiles, Error *err) {
    TRY(settle_digits(quantiles, err));
    quantiles->shift -= quantiles->bits;
    quantiles->repeated = 0;
    return true;
}

bool quantiles_finish(Quantiles *quantiles, size_t trials, Error *err) {
    Batch *batch = quantiles->batch;
    if (!quantiles->searches)
        return true;
    TRY(!is_first_pass(quantiles) || begin_pass(quantiles, err));
    Progress progress =
        progress_start("Finding quantiles", "trials", later_passes(quantiles) * (double)trials);
    progress_continue(&progress, all_repeated(quantiles, trials), NULL);
    while (quantiles->repeated < trials || quantiles->shift > 0) {
        TRY(quantiles->repeated < trials || begin_pass(quantiles, err));
        size_t count = min_size(batch_room(batch), trials - quantiles->repeated);
        TRY(batch_fill(batch, quantiles->repeated, count, NULL, err));
        TRY(quantiles_add(quantiles, err));
        quantiles->repeated += count;
        progress_show(&progress, all_repeated(quantiles, trials));
        TRY(job_pause(batch->job, NULL, err));
    }
    progress_finish(&progress);
    return settle_digits(quantiles, err);
}

// Only the sum of the ranks' counts matters, so a resumed root takes it all.
static bool keep_counts(Quantiles *quantiles, Snapshot *snapshot, Error *err) {
    size_t bytes = quantiles->searches * counter_bytes(quantiles);
    Arena scratch = {0};
    uint64_t *counts = arena_alloc(&scratch, bytes, 1, err);
    bool kept = counts && buffer_read(quantiles->count_buffer, 0, bytes, counts, err) &&
                cluster_sum(counts, bytes / sizeof *counts, err) &&
                keep_bytes(snapshot, "digit_counts", counts, bytes, err) &&
                (!snapshot->is_loading || !cluster_is_root() ||
                 buffer_write(quantiles->count_buffer, 0, bytes, counts, err));
    arena_free(&scratch);
    return kept;
}

bool quantiles_keep(Quantiles *quantiles, Snapshot *snapshot, Error *err) {
    size_t bytes = quantiles->searches * sizeof(uint64_t);
    return !quantiles->searches ||
           (KEEP(snapshot, "digit_shift", quantiles->shift, err) &&
            KEEP(snapshot, "repeated_trials", quantiles->repeated, err) &&
            keep_bytes(snapshot, "prefixes", quantiles->prefixes, bytes, err) &&
            keep_bytes(snapshot, "ranks", quantiles->ranks, bytes, err) &&
            keep_counts(quantiles, snapshot, err) && send_prefixes(quantiles, err));
}

// Undoes simrun_sort_key.
static double value_of_key(const Quantiles *quantiles, uint64_t key) {
    uint64_t sign = (uint64_t)1 << (key_bits(quantiles) - 1), bits = key & sign ? key ^ sign : ~key;
    uint32_t low_bits = (uint32_t)bits;
    ScalarType real = quantiles->batch->job->model.real;
    return scalar_load(real, real == SCALAR_DOUBLE ? (void *)&bits : (void *)&low_bits);
}

bool quantiles_write(const Quantiles *quantiles, Error *err) {
    if (!quantiles->searches)
        return true;
    double *values;
    TRY(NEW(quantiles->batch->job->arena, values, quantiles->searches, err));
    for (size_t search = 0; search < quantiles->searches; search++)
        values[search] =
            quantiles->ranks[search] ? value_of_key(quantiles, quantiles->prefixes[search]) : NAN;
    return datasets_write(&quantiles->datasets, values, err);
}
