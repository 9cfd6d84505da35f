#include "engine/trial/quantiles.h"

#include <float.h>

#include "base/parse.h"
#include "engine/progress.h"
#include "engine/trial/keys.h"

// Wide digits halve the passes, but take 512 KiB for each word of each search's counters.
enum { WIDE_BITS = 16, NARROW_BITS = 8, MOST_WIDE_WORDS = 128, GROUP = 64, HALF_BITS = 32 };

static size_t search_words(const Quantiles *quantiles) {
    return quantiles->batch->plan.counters.words << quantiles->bits;
}

static size_t search_bytes(const Quantiles *quantiles) {
    return search_words(quantiles) * sizeof(uint64_t);
}

static ScalarType type_of(const Quantiles *quantiles, size_t index) {
    return plan_field(&quantiles->batch->plan, index / quantiles->probabilities.count)->type;
}

static double probability_of(const Quantiles *quantiles, size_t index) {
    return quantiles->probabilities.items[index % quantiles->probabilities.count];
}

bool quantiles_open(Batch *batch, Quantiles *quantiles, Error *err) {
    Job *job = batch->job;
    NumberList probabilities = job->config.trial.quantiles;
    size_t count = batch->plan.numbers * probabilities.count;
    bool is_wide = count * batch->plan.counters.words <= MOST_WIDE_WORDS;
    *quantiles =
        (Quantiles){batch, probabilities, count, .bits = is_wide ? WIDE_BITS : NARROW_BITS};
    if (!count)
        return true;
    const BufferRequest requests[] = {
        {&quantiles->search_buffer, (double)(count * sizeof(simrun_search)), "the quantiles"},
        {&quantiles->counter_buffer, (double)(count * search_bytes(quantiles)),
         "the quantiles' counts"},
    };
    TRY(device_allocate(job->device, requests, LENGTH(requests),
                        config_origin(&job->config, "trial.quantiles"), err));
    return NEW(job->arena, quantiles->searches, count, err) &&
           NEW(job->arena, quantiles->sent, count, err) &&
           NEW(job->arena, quantiles->counters, search_words(quantiles), err) &&
           NEW(job->arena, quantiles->halves, 2 * search_words(quantiles), err) &&
           program_kernel(batch->program, "simrun_count_digits", &quantiles->kernel, err);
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
    return datasets_declare(quantiles->batch, "quantiles", "", &axis, &quantiles->datasets, err);
}

static bool is_open(const Search *search) {
    return search->keys.low < search->keys.high;
}

// The bits that remain to be settled.
static uint32_t unknown_bits(const Search *search) {
    uint32_t bits = 0;
    while (is_open(search) && (search->keys.high - search->keys.low) >> bits)
        bits++;
    return bits;
}

static size_t passes_left(const Quantiles *quantiles) {
    size_t most = 0;
    for (size_t i = 0; i < quantiles->count; i++)
        most = max_size(most, unknown_bits(&quantiles->searches[i]));
    return divide_up(most, quantiles->bits);
}

static bool send_searches(Quantiles *quantiles, Error *err) {
    for (size_t i = 0; i < quantiles->count; i++) {
        uint32_t unknown = unknown_bits(&quantiles->searches[i]);
        quantiles->sent[i] =
            (simrun_search){quantiles->searches[i].keys, !scalar_is_real(type_of(quantiles, i)),
                            unknown > quantiles->bits ? unknown - quantiles->bits : 0};
    }
    return buffer_write(quantiles->search_buffer, 0, quantiles->count * sizeof(simrun_search),
                        quantiles->sent, err);
}

static bool begin_pass(Quantiles *quantiles, Error *err) {
    quantiles->passed = 0;
    return send_searches(quantiles, err) &&
           buffer_clear(quantiles->counter_buffer, 0, quantiles->count * search_bytes(quantiles),
                        err);
}

static Search search_in_sketch(const Quantiles *quantiles, const Sketches *sketches, size_t index) {
    const Sketcher *sketcher = &sketches->sketcher;
    size_t number = index / quantiles->probabilities.count;
    Sketch *sketch = sketches->items[number];
    Tail tail;
    size_t bucket = sketch_find(sketcher, sketch, probability_of(quantiles, index),
                                plan_is_conditional(&quantiles->batch->plan, number), &tail);
    if (bucket == sketch->length)
        return (Search){.keys = {1, 0}};
    return (Search){keys_within(type_of(quantiles, index), sketch_span(sketcher, sketch, bucket)),
                    counter_value(sketcher->format, sketch_counter(sketcher, sketch, bucket)),
                    tail.weight};
}

static bool begin_searches(Quantiles *quantiles, const Sketches *sketches, Error *err) {
    quantiles->trials = sketches->trials;
    for (size_t i = 0; cluster_is_root() && i < quantiles->count; i++)
        quantiles->searches[i] = search_in_sketch(quantiles, sketches, i);
    return cluster_broadcast(quantiles->searches, quantiles->count * sizeof(Search), err) &&
           begin_pass(quantiles, err);
}

static bool count_digits(Quantiles *quantiles, Error *err) {
    const Batch *batch = quantiles->batch;
    uint32_t searches_each = (uint32_t)quantiles->probabilities.count;
    const Argument arguments[] = {BUFFER_ARGUMENT(quantiles->search_buffer),
                                  VALUE_ARGUMENT(searches_each), VALUE_ARGUMENT(quantiles->bits),
                                  BUFFER_ARGUMENT(quantiles->counter_buffer)};
    size_t items = quantiles->count * divide_up(batch->share.count, SIMRUN_COUNTING_RUN);
    return batch_launch(batch, quantiles->kernel, kernel_grid(quantiles->kernel, items, GROUP),
                        arguments, LENGTH(arguments), err);
}

// Sums one search's counters over the ranks. Half words leave room for the carries.
static bool fetch_counters(Quantiles *quantiles, size_t index, uint64_t *counters, Error *err) {
    size_t words = search_words(quantiles), bytes = search_bytes(quantiles);
    uint64_t *halves = quantiles->halves, carry = 0;
    TRY(buffer_read(quantiles->counter_buffer, index * bytes, bytes, counters, err));
    if (cluster_size() == 1)
        return true;
    for (size_t k = 0; k < 2 * words; k++)
        halves[k] = (uint32_t)(counters[k / 2] >> k % 2 * HALF_BITS);
    TRY(cluster_sum(halves, 2 * words, err));
    for (size_t k = 0; k < words; k++) {
        uint64_t low = halves[2 * k] + carry, high = halves[2 * k + 1] + (low >> HALF_BITS);
        counters[k] = high << HALF_BITS | (uint32_t)low;
        carry = high >> HALF_BITS;
    }
    return true;
}

// Where the trials that were counted end, seen from the tail; or the middle, without any. Rounding
// in a tail's weight may leave it just beyond them, and so may a change of device.
static size_t last_digit(const Quantiles *quantiles, Tail tail, size_t digits) {
    CounterFormat format = quantiles->batch->plan.counters;
    Tail opposite = {!tail.is_upper, tail.is_upper ? DBL_TRUE_MIN : 0};
    size_t digit = tail_find(&opposite, format, quantiles->counters, format.words, digits);
    return digit < digits ? digit : digits / 2;
}

// A resumed run may be on another device, whose trials differ in their rounding.
static bool check_repeated(const Quantiles *quantiles, const Search *search, size_t digits,
                           Error *err) {
    CounterFormat format = quantiles->batch->plan.counters;
    double weight = 0;
    for (size_t digit = 0; digit < digits; digit++)
        weight += counter_value(format, quantiles->counters + digit * format.words);
    return fabs(weight - search->weight) <= 1e-9 * weight || quantiles->batch->job->resumes > 0 ||
           fail(err, "the trials gave other outcomes when repeated for their quantiles; look in "
                     "the model for a variable that is never set, or an index out of range");
}

static bool settle_digit(Quantiles *quantiles, size_t index, Error *err) {
    CounterFormat format = quantiles->batch->plan.counters;
    Search *search = &quantiles->searches[index];
    uint32_t shift = quantiles->sent[index].shift;
    size_t digits = (size_t)((search->keys.high - search->keys.low) >> shift) + 1;
    TRY(fetch_counters(quantiles, index, quantiles->counters, err));
    TRY(check_repeated(quantiles, search, digits, err));
    Tail tail = tail_of_quantile(format, probability_of(quantiles, index), 0);
    tail.weight = search->tail;
    size_t digit = tail_find(&tail, format, quantiles->counters, format.words, digits);
    if (digit == digits) {
        digit = last_digit(quantiles, tail, digits);
        tail.weight = INFINITY;
    }
    long low = search->keys.low + (long)(digit << shift), high = low + (1L << shift) - 1;
    *search = (Search){{low, high < search->keys.high ? high : search->keys.high},
                       counter_value(format, quantiles->counters + digit * format.words),
                       tail.weight};
    return true;
}

static bool end_pass(Quantiles *quantiles, Error *err) {
    for (size_t i = 0; i < quantiles->count; i++)
        TRY(!is_open(&quantiles->searches[i]) || settle_digit(quantiles, i, err));
    return begin_pass(quantiles, err);
}

static double trials_left(const Quantiles *quantiles) {
    return (double)(passes_left(quantiles) * quantiles->trials - quantiles->passed);
}

bool quantiles_finish(Quantiles *quantiles, const Sketches *sketches, Error *err) {
    Batch *batch = quantiles->batch;
    if (!quantiles->count)
        return true;
    TRY(quantiles->trials == sketches->trials || begin_searches(quantiles, sketches, err));
    double total = trials_left(quantiles) + (double)quantiles->passed;
    if (total == 0)
        return true;
    Progress progress = progress_start("Finding quantiles", "trials", total);
    progress_continue(&progress, (double)quantiles->passed, NULL);
    while (trials_left(quantiles) > 0) {
        size_t count = min_size(batch_room(batch), quantiles->trials - quantiles->passed);
        TRY(batch_fill(batch, quantiles->passed, count, NULL, err) && count_digits(quantiles, err));
        quantiles->passed += count;
        TRY(quantiles->passed < quantiles->trials || end_pass(quantiles, err));
        progress_show(&progress, total - trials_left(quantiles));
        TRY(job_pause(batch->job, NULL, err));
    }
    progress_finish(&progress);
    return true;
}

// Only the sum of the ranks' counts matters, so a resumed root takes it all.
static bool keep_counters(Quantiles *quantiles, Snapshot *snapshot, Error *err) {
    size_t bytes = quantiles->count * search_bytes(quantiles);
    Arena scratch = {0};
    uint64_t *counters = arena_alloc(&scratch, bytes, 1, err);
    bool kept = counters != NULL;
    for (size_t i = 0; kept && !snapshot->is_loading && i < quantiles->count; i++)
        kept = fetch_counters(quantiles, i, counters + i * search_words(quantiles), err);
    kept = kept && keep_bytes(snapshot, "searches_counters", counters, bytes, err) &&
           (!snapshot->is_loading || !cluster_is_root() ||
            buffer_write(quantiles->counter_buffer, 0, bytes, counters, err));
    arena_free(&scratch);
    return kept;
}

// A longer run loads the searches too, and begins them again once it has more trials.
bool quantiles_keep(Quantiles *quantiles, Snapshot *snapshot, Error *err) {
    bool has = quantiles->trials > 0;
    TRY(!snapshot->is_loading || snapshot_has(snapshot, "searches", &has, err));
    if (!has)
        return true;
    TRY(KEEP(snapshot, "searches_trials", quantiles->trials, err));
    TRY(KEEP(snapshot, "searches_passed", quantiles->passed, err));
    TRY(keep_bytes(snapshot, "searches", quantiles->searches, quantiles->count * sizeof(Search),
                   err));
    return (!quantiles->passed || keep_counters(quantiles, snapshot, err)) &&
           send_searches(quantiles, err);
}

bool quantiles_write(const Quantiles *quantiles, Error *err) {
    if (!quantiles->count)
        return true;
    double *values;
    TRY(NEW(quantiles->batch->job->arena, values, quantiles->count, err));
    for (size_t i = 0; i < quantiles->count; i++) {
        simrun_keys keys = quantiles->searches[i].keys;
        values[i] = keys.low == keys.high ? key_value(type_of(quantiles, i), keys.low) : NAN;
    }
    return datasets_write(&quantiles->datasets, values, err);
}
