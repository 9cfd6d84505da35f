#include "merge/quantiles.h"

#include <stdlib.h>

#include "base/numbers.h"
#include "stats/sketch.h"

typedef struct {
    const PooledEstimates *estimates;
    double *probabilities;
    size_t probability_count, numbers;
    Sketcher sketcher;
    Sketch **sketches; // by number
    bool *is_whole;    // likewise
} Pool;

static bool open_pool(Arena *arena, const Axis *axis, Pool *pool, Error *err) {
    const PooledEstimates *estimates = pool->estimates;
    pool->probability_count = axis->length;
    TRY(NEW(arena, pool->probabilities, axis->length, err));
    for (size_t k = 0; k < axis->length; k++) {
        double probability = axis->labels ? strtod(axis->labels[k], NULL) : 0;
        if (!(probability > 0 && probability < 1))
            return refuse(err, (Origin){0}, "the axis of /quantiles does not hold probabilities");
        pool->probabilities[k] = probability;
    }
    bool has_conditional = false;
    for (size_t i = 0; i < estimates->fields.count; i++) {
        pool->numbers += estimates->fields.items[i].count;
        has_conditional |= estimates->fields.items[i].is_conditional;
    }
    CounterFormat format =
        estimates->importance
            ? counter_format_for_ratios(pool->probabilities, axis->length, has_conditional)
            : PLAIN_COUNTS;
    TRY(sketcher_open(arena, pool->numbers, format, &pool->sketcher, err));
    TRY(pool->sketches = arena_alloc(arena, pool->numbers, sizeof(Sketch *), err));
    for (size_t number = 0; number < pool->numbers; number++)
        TRY(pool->sketches[number] = sketch_new(arena, &pool->sketcher, err));
    return NEW(arena, pool->is_whole, pool->numbers, err);
}

// A run's /sketch.
typedef struct {
    double *trials, *shift, *buckets, *is_whole; // by number
    double *bound, *weight;                      // by bucket
} Stored;

static bool is_within(double value, double most) {
    return value >= 0 && value <= most;
}

static bool refuse_damage(const Run *run, Error *err) {
    return refuse(err, (Origin){.file = run->path}, "its /sketch is damaged; run it again");
}

static bool read_sketches(const Pool *pool, const Run *run, Reader *reader, Stored *stored,
                          Error *err) {
    StoredArrayList group;
    size_t buckets = 0;
    TRY(reader_list_arrays(reader, "sketch", 0, &group, err));
    TRY(read_figures(run, &group, "trials", pool->numbers, &stored->trials, err));
    TRY(read_figures(run, &group, "shift", pool->numbers, &stored->shift, err));
    TRY(read_figures(run, &group, "buckets", pool->numbers, &stored->buckets, err));
    TRY(read_figures(run, &group, "is_whole", pool->numbers, &stored->is_whole, err));
    for (size_t number = 0; number < pool->numbers; number++) {
        if (!is_within(stored->buckets[number], (double)pool->sketcher.capacity) ||
            !is_within(stored->shift[number], SKETCH_GREATEST_SHIFT) ||
            !is_within(stored->trials[number], (double)pool->estimates->trials))
            return refuse_damage(run, err);
        buckets += (size_t)stored->buckets[number];
    }
    TRY(read_figures(run, &group, "bound", max_size(buckets, 1), &stored->bound, err));
    TRY(read_figures(run, &group, "weight", max_size(buckets, 1), &stored->weight, err));
    for (size_t i = 0; i < buckets; i++)
        if (!isfinite(stored->bound[i]) || !isfinite(stored->weight[i]) || stored->weight[i] < 0)
            return refuse_damage(run, err);
    return true;
}

static bool add_run(void *context, Run *run, Reader *reader, Arena *scratch, Error *err) {
    (void)scratch;
    Pool *pool = context;
    Stored stored;
    TRY(read_sketches(pool, run, reader, &stored, err));
    for (size_t number = 0, first = 0; number < pool->numbers; number++) {
        size_t count = (size_t)stored.buckets[number];
        sketch_add(&pool->sketcher, pool->sketches[number], stored.bound + first,
                   stored.weight + first, count, (unsigned)stored.shift[number]);
        pool->sketches[number]->trials += (uint64_t)stored.trials[number];
        pool->is_whole[number] = stored.is_whole[number] != 0;
        first += count;
    }
    return true;
}

// Where the quantile of all the trials lies. The extremes narrow that down, except where they
// count other trials than the sketch does, or may have rounded a whole number.
static Span find_quantile(const Pool *pool, size_t number, const Tally *tally, double probability) {
    const Sketch *sketch = pool->sketches[number];
    Tail tail;
    size_t bucket = sketch_find(&pool->sketcher, sketch, probability, tally->is_conditional, &tail);
    if (bucket == sketch->length)
        return (Span){NAN, NAN};
    Span span = sketch_span(&pool->sketcher, sketch, bucket);
    bool is_whole = pool->is_whole[number];
    bool may_be_rounded = is_whole && fmax(-tally->minimum, tally->maximum) >= 0x1p24;
    if (tally->count == sketch->trials && !may_be_rounded)
        span = span_intersection(span, (Span){tally->minimum, tally->maximum});
    return is_whole ? span_of_whole_numbers(span) : span;
}

static bool write_field(Arena *arena, const MergePlan *plan, size_t layer, const Pool *pool,
                        const PooledField *field, size_t first, Error *err) {
    size_t width = pool->probability_count;
    double *values, *errors;
    TRY(NEW(arena, values, field->count * width, err));
    TRY(NEW(arena, errors, field->count * width, err));
    for (size_t i = 0; i < field->count * width; i++) {
        size_t number = first + i / width;
        Span span =
            find_quantile(pool, number, &field->tallies[i / width], pool->probabilities[i % width]);
        double middle = span.low + (span.high - span.low) / 2;
        values[i] = pool->is_whole[number] ? round(middle) : middle;
        errors[i] = fmax(values[i] - span.low, span.high - values[i]);
    }
    return merge_plan_write(plan, "quantiles", field->name, layer, values, err) &&
           merge_plan_write(plan, "quantile_error", field->name, layer, errors, err);
}

bool pool_quantiles(Arena *scratch, const MergePlan *plan, size_t layer,
                    const PooledEstimates *estimates, Error *err) {
    const PooledField *fields = estimates->fields.items;
    const Array *array = fields ? merge_plan_find(plan, "quantiles", fields[0].name) : NULL;
    size_t shape[MAX_RANK];
    if (!array || array->rank == 0 || array_shape_in_layer(array, layer, shape) == 0)
        return true;
    Pool pool = {.estimates = estimates};
    TRY(open_pool(scratch, &array->dimensions[array->rank - 1]->axis, &pool, err));
    TRY(runs_visit_layer(plan->runs, layer, add_run, &pool, err));
    for (size_t i = 0, first = 0; i < estimates->fields.count; first += fields[i++].count)
        TRY(write_field(scratch, plan, layer, &pool, &fields[i], first, err));
    return true;
}
