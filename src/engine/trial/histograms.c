#include "engine/trial/histograms.h"

#include <float.h>
#include <math.h>

#include "base/parse.h"
#include "config/value.h"

static double largest_real(const Job *job) {
    return job->model.real == SCALAR_DOUBLE ? DBL_MAX : FLT_MAX;
}

static bool check_field_name(const Layout *outcome, const char *name, Origin origin, Error *err) {
    return layouts_check_names(&outcome, 1, &(StringList){&name, 1, 1}, origin, "in Outcome", err);
}

static bool read_span(Histograms *histograms, const Entry *entry, Error *err) {
    const Job *job = histograms->batch->job;
    const Layout *outcome = histograms->batch->plan.outcome;
    const char *name = entry->name;
    StringList ends = {0};
    Span span;
    TRY(check_field_name(outcome, name, entry->origin, err));
    TRY(value_split(job->arena, entry->value, entry->origin, &ends, err));
    if (ends.count != 2 || !parse_number(ends.items[0], &span.low) ||
        !parse_number(ends.items[1], &span.high) || !(span.low < span.high) ||
        fmax(-span.low, span.high) > largest_real(job))
        return refuse(
            err, entry->origin,
            "a histogram needs its lower and then its upper end, both finite, as in %s = 0, 10",
            name);
    for (size_t i = 0; i < outcome->fields.count; i++)
        if (field_is_chosen(&(StringList){&name, 1, 1}, &outcome->fields.items[i]))
            histograms->spans[i] = span;
    return true;
}

static bool find_weight(Histograms *histograms, const char *name, Origin origin, Error *err) {
    const Layout *outcome = histograms->batch->plan.outcome;
    TRY(check_field_name(outcome, name, origin, err));
    const Field *weight = layout_field(outcome, name);
    if (!weight || weight->count != 1)
        return refuse(err, origin, "the weight must be one number, which '%s' is not", name);
    histograms->weight = 0;
    for (const Field *field = outcome->fields.items; field < weight; field++)
        histograms->weight += (int32_t)field->count;
    return true;
}

bool histograms_plan(const Batch *batch, Histograms *histograms, Error *err) {
    const Config *config = &batch->job->config;
    *histograms = (Histograms){.batch = batch, .bins = config->trial.bins, .weight = -1};
    if (!histograms->bins && (config->trial.weight || config->histogram.count))
        return refuse(
            err, config_origin(config, "trial.bins"),
            "bins = 0 makes no histograms, so a weight or a [histogram] section has no use");
    TRY(NEW(batch->job->arena, histograms->spans, batch->plan.outcome->fields.count, err));
    for (size_t i = 0; i < config->histogram.count; i++)
        TRY(read_span(histograms, &config->histogram.items[i], err));
    return !config->trial.weight || find_weight(histograms, config->trial.weight,
                                                config_origin(config, "trial.weight"), err);
}

static bool send_field_numbers(const Histograms *histograms, Error *err) {
    const TrialPlan *plan = &histograms->batch->plan;
    uint32_t *field_of;
    TRY(NEW(histograms->batch->job->arena, field_of, plan->numbers, err));
    for (size_t i = 0, number = 0; i < plan->outcome->fields.count; i++)
        for (size_t k = 0; k < plan->outcome->fields.items[i].count; k++)
            field_of[number++] = (uint32_t)i;
    return buffer_write(histograms->field_buffer, 0, plan->numbers * sizeof *field_of, field_of,
                        err);
}

bool histograms_open(Histograms *histograms, Error *err) {
    const Batch *batch = histograms->batch;
    Job *job = batch->job;
    size_t bins = histograms->bins, numbers = batch->plan.numbers;
    size_t edges = batch->plan.outcome->fields.count * (bins + 1);
    if (!bins)
        return true;
    const BufferRequest requests[] = {
        {&histograms->edge_buffer, (double)(edges * scalar_size(job->model.real)),
         "the bins' edges"},
        {&histograms->field_buffer, (double)(numbers * sizeof(uint32_t)), "the histograms' fields"},
    };
    TRY(device_allocate(job->device, requests, LENGTH(requests),
                        config_origin(&job->config, "trial.bins"), err));
    histograms->blocks = (BlockResults){.width = bins + 2, .group = batch->plan.histogram_group};
    TRY(block_results_open(batch, "simrun_fill_histograms", &histograms->blocks, err));
    TRY(NEW(job->arena, histograms->edges, edges, err));
    TRY(NEW(job->arena, histograms->inside, numbers * bins, err));
    TRY(NEW(job->arena, histograms->below, numbers, err));
    TRY(NEW(job->arena, histograms->above, numbers, err));
    return send_field_numbers(histograms, err);
}

bool histograms_declare(Histograms *histograms, Error *err) {
    Job *job = histograms->batch->job;
    const Layout *outcome = histograms->batch->plan.outcome;
    if (!histograms->bins)
        return true;
    Axis bin = {.name = "histogram_bin", .length = histograms->bins};
    TRY(datasets_declare(job, "histogram", "", &bin, &histograms->inside_sets, err));
    TRY(datasets_declare(job, "histogram", "_underflow", NULL, &histograms->below_sets, err));
    TRY(datasets_declare(job, "histogram", "_overflow", NULL, &histograms->above_sets, err));
    TRY(NEW(job->arena, histograms->edge_sets, outcome->fields.count, err));
    for (size_t i = 0; i < outcome->fields.count; i++) {
        const Field *field = &outcome->fields.items[i];
        Field edges = {.name = arena_printf(job->arena, err, "%s_edges", field->name),
                       .type = SCALAR_DOUBLE,
                       .rank = 1,
                       .axes = {{.name = "histogram_edge", .length = histograms->bins + 1}},
                       .origin = field->origin};
        TRY(edges.name &&
            result_add(job->result, "histogram", NULL, &edges, &histograms->edge_sets[i], err));
    }
    return true;
}

// What the pilot saw of a field, and an eighth more at each end, but never across 0.
static Span widened_span(const Tally *pilot, size_t count) {
    Span seen = {INFINITY, -INFINITY};
    for (size_t k = 0; k < count; k++)
        seen = (Span){fmin(seen.low, pilot[k].minimum), fmax(seen.high, pilot[k].maximum)};
    if (seen.low > seen.high)
        seen = (Span){0, 0};
    double margin =
        seen.low < seen.high ? seen.high / 8 - seen.low / 8 : fmax(fabs(seen.low) / 8, 1);
    return (Span){seen.low >= 0 ? fmax(seen.low - margin, 0) : seen.low - margin,
                  seen.low < 0 && seen.high <= 0 ? fmin(seen.high + margin, 0)
                                                 : seen.high + margin};
}

// Every bin holds equally many whole numbers.
static Span whole_span(Span span, size_t bins) {
    double first = ceil(span.low), width = ceil((floor(span.high) - first + 1) / (double)bins);
    return (Span){first - 0.5, first - 0.5 + width * (double)bins};
}

static Span span_from_pilot(const Histograms *histograms, const Field *field, const Tally *pilot) {
    Span span = widened_span(pilot, field->count);
    double most = largest_real(histograms->batch->job);
    return scalar_is_real(field->type) ? (Span){fmax(span.low, -most), fmin(span.high, most)}
                                       : whole_span(span, histograms->bins);
}

// The stored edges are the very reals that the device compares with.
static bool settle_edges(Histograms *histograms, const Tally *pilot, Error *err) {
    Job *job = histograms->batch->job;
    const Layout *outcome = histograms->batch->plan.outcome;
    size_t bins = histograms->bins, real_bytes = scalar_size(job->model.real), made = 0;
    char *reals = arena_alloc(job->arena, outcome->fields.count * (bins + 1), real_bytes, err);
    TRY(reals);
    for (size_t i = 0; i < outcome->fields.count; pilot += outcome->fields.items[i++].count) {
        Span *span = &histograms->spans[i];
        if (span->low == span->high)
            *span = span_from_pilot(histograms, &outcome->fields.items[i], pilot);
        for (size_t k = 0; k <= bins; k++, made++) {
            long double edge = span->low + ((long double)span->high - span->low) * k / bins;
            scalar_store(job->model.real, reals + made * real_bytes, (double)edge);
            histograms->edges[made] = scalar_load(job->model.real, reals + made * real_bytes);
        }
    }
    return buffer_write(histograms->edge_buffer, 0, made * real_bytes, reals, err);
}

bool histograms_add(Histograms *histograms, const Estimates *estimates, Error *err) {
    const Batch *batch = histograms->batch;
    BlockResults *blocks = &histograms->blocks;
    size_t bins = histograms->bins;
    if (!bins)
        return true;
    TRY(batch->first > 0 || settle_edges(histograms, estimates->pilot, err));
    const Argument arguments[] = {
        BUFFER_ARGUMENT(histograms->edge_buffer), BUFFER_ARGUMENT(histograms->field_buffer),
        VALUE_ARGUMENT(histograms->weight), BUFFER_ARGUMENT(blocks->buffer)};
    TRY(block_results_make(batch, blocks, arguments, LENGTH(arguments), err));
    for (size_t block = 0, at = 0; block < batch_blocks(batch); block++) {
        for (size_t number = 0; number < batch->plan.numbers; number++) {
            histograms->below[number] += block_result(batch, blocks, at++);
            for (size_t bin = 0; bin < bins; bin++)
                histograms->inside[number * bins + bin] += block_result(batch, blocks, at++);
            histograms->above[number] += block_result(batch, blocks, at++);
        }
    }
    return true;
}

bool histograms_write(const Histograms *histograms, Error *err) {
    if (!histograms->bins)
        return true;
    for (size_t i = 0; i < histograms->batch->plan.outcome->fields.count; i++)
        TRY(result_write(histograms->edge_sets[i], 0, 1,
                         histograms->edges + i * (histograms->bins + 1), err));
    return datasets_write(&histograms->inside_sets, histograms->inside, err) &&
           datasets_write(&histograms->below_sets, histograms->below, err) &&
           datasets_write(&histograms->above_sets, histograms->above, err);
}

bool histograms_keep(Histograms *histograms, const Estimates *estimates, Snapshot *snapshot,
                     Error *err) {
    size_t bytes = histograms->batch->plan.numbers * sizeof(double);
    if (!histograms->bins || estimates->trials == 0)
        return true;
    return keep_bytes(snapshot, "histogram", histograms->inside, bytes * histograms->bins, err) &&
           keep_bytes(snapshot, "underflow", histograms->below, bytes, err) &&
           keep_bytes(snapshot, "overflow", histograms->above, bytes, err) &&
           (!snapshot->is_loading || settle_edges(histograms, estimates->pilot, err));
}
