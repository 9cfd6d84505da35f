#include "engine/trial/sketches.h"

#include <string.h>

bool sketches_open(const Batch *batch, Sketches *sketches, Error *err) {
    Arena *arena = batch->job->arena;
    size_t numbers = batch->plan.numbers;
    *sketches = (Sketches){.batch = batch};
    if (!batch->job->config.trial.quantiles.count)
        return true;
    TRY(sketcher_open(arena, numbers, batch->plan.counters, &sketches->sketcher, err));
    TRY(sketches->items = arena_alloc(arena, numbers, sizeof(Sketch *), err));
    for (size_t number = 0; number < numbers; number++)
        TRY(sketches->items[number] = sketch_new(arena, &sketches->sketcher, err));
    return sketch_device_open(batch, &sketches->sketcher, &sketches->device, err);
}

bool sketches_add(Sketches *sketches, Error *err) {
    const Batch *batch = sketches->batch;
    size_t own_first = batch->first + batch->share.first, end = batch->first + batch->count;
    if (!sketches->items || sketches->trials >= end)
        return true;
    size_t begin = max_size(sketches->trials, own_first) - own_first;
    sketches->trials = end;
    return sketch_device_add(&sketches->device, begin, sketches->items, err);
}

// The buckets stay, which saves finding them again.
static void clear_counts(const Sketcher *sketcher, Sketch *sketch) {
    sketch->trials = 0;
    for (size_t i = 0; i < sketch->length; i++)
        counter_set(sketcher->format, sketch_counter(sketcher, sketch, i), 0);
}

static bool gather_one(const Sketcher *sketcher, Sketch *sketch, char *all, Error *err) {
    double longest = (double)sketch->length;
    TRY(cluster_maximum(&longest, 1, err));
    size_t bytes = sketch_bytes(sketcher, (size_t)longest);
    memcpy(all, sketch, bytes);
    TRY(cluster_gather(cluster_share_of_ranks(), bytes, all, err));
    if (!cluster_is_root())
        clear_counts(sketcher, sketch);
    for (size_t rank = 1; cluster_is_root() && rank < cluster_size(); rank++)
        sketch_merge(sketcher, sketch, (const void *)(all + rank * bytes));
    return true;
}

bool sketches_gather(Sketches *sketches, Error *err) {
    const Sketcher *sketcher = &sketches->sketcher;
    if (!sketches->items || cluster_size() == 1)
        return true;
    Arena scratch = {0};
    char *all = arena_alloc(&scratch, cluster_is_root() ? cluster_size() : 1,
                            sketch_bytes(sketcher, sketcher->capacity), err);
    bool ok = all != NULL;
    for (size_t number = 0; ok && number < sketches->batch->plan.numbers; number++)
        ok = gather_one(sketcher, sketches->items[number], all, err);
    arena_free(&scratch);
    return ok;
}

static size_t all_buckets(const Sketches *sketches) {
    size_t count = 0;
    for (size_t number = 0; number < sketches->batch->plan.numbers; number++)
        count += sketches->items[number]->length;
    return count;
}

static bool put_column(const Sketches *sketches, const char *name, Axis axis, const double *values,
                       Error *err) {
    Field field = {.name = name, .type = SCALAR_DOUBLE, .rank = 1, .axes = {axis}};
    Variable *variable;
    return result_add(sketches->batch->job->result, "sketch", NULL, &field, &variable, err) &&
           result_write(variable, 0, 1, values, err);
}

static bool write_headers(const Sketches *sketches, Error *err) {
    static const char *const names[] = {"trials", "shift", "buckets", "is_whole"};
    const TrialPlan *plan = &sketches->batch->plan;
    double *values;
    TRY(NEW(sketches->batch->job->arena, values, plan->numbers, err));
    for (size_t column = 0; column < LENGTH(names); column++) {
        for (size_t number = 0; number < plan->numbers; number++) {
            const Sketch *sketch = sketches->items[number];
            const uint64_t header[] = {sketch->trials, sketch->shift, sketch->length,
                                       !scalar_is_real(plan_field(plan, number)->type)};
            values[number] = (double)header[column];
        }
        Axis axis = {.name = "number", .length = plan->numbers};
        TRY(put_column(sketches, names[column], axis, values, err));
    }
    return true;
}

// A netCDF axis cannot be empty, so without any bucket there is one that no number uses.
static bool write_buckets(const Sketches *sketches, Error *err) {
    const Sketcher *sketcher = &sketches->sketcher;
    Arena *arena = sketches->batch->job->arena;
    Axis axis = {.name = "bucket", .length = max_size(all_buckets(sketches), 1)};
    double *bounds, *weights;
    TRY(NEW(arena, bounds, axis.length, err) && NEW(arena, weights, axis.length, err));
    for (size_t number = 0, at = 0; number < sketches->batch->plan.numbers; number++) {
        Sketch *sketch = sketches->items[number];
        for (size_t i = 0; i < sketch->length; i++, at++) {
            Span span = sketch_span(sketcher, sketch, i);
            bounds[at] = span.low < 0 ? span.low : span.high;
            weights[at] = counter_value(sketcher->format, sketch_counter(sketcher, sketch, i));
        }
    }
    return put_column(sketches, "bound", axis, bounds, err) &&
           put_column(sketches, "weight", axis, weights, err);
}

bool sketches_write(const Sketches *sketches, Error *err) {
    return !sketches->items || (write_headers(sketches, err) && write_buckets(sketches, err));
}

// In a saved state the sketches lie end to end. The root takes them all back.
static bool copy_sketches(Sketches *sketches, bool is_loading, char *saved, size_t bytes,
                          Error *err) {
    const Sketcher *sketcher = &sketches->sketcher;
    for (size_t number = 0, at = 0; number < sketches->batch->plan.numbers; number++) {
        Sketch *own = sketches->items[number], *stored = (void *)(saved + at);
        const Sketch *from = is_loading ? stored : own;
        if (at + sizeof(Sketch) > bytes || from->length > sketcher->capacity ||
            at + sketch_bytes(sketcher, from->length) > bytes)
            return fail(err, "the checkpoint's sketches are damaged; start again with --overwrite");
        at += sketch_bytes(sketcher, from->length);
        memcpy(is_loading ? own : stored, from, sketch_bytes(sketcher, from->length));
        if (!cluster_is_root())
            clear_counts(sketcher, own);
    }
    return true;
}

bool sketches_keep(Sketches *sketches, Snapshot *snapshot, Error *err) {
    bool has = false, is_loading = snapshot->is_loading;
    TRY(!sketches->items || snapshot_has(snapshot, "sketches", &has, err));
    if (!has)
        return true;
    TRY(is_loading || sketches_gather(sketches, err));
    uint64_t trials = sketches->trials;
    uint64_t bytes = sketch_bytes(&sketches->sketcher, all_buckets(sketches)) +
                     (sketches->batch->plan.numbers - 1) * sizeof(Sketch);
    TRY(KEEP(snapshot, "sketches_trials", trials, err));
    TRY(KEEP(snapshot, "sketches_bytes", bytes, err));
    sketches->trials = trials;
    Arena scratch = {0};
    char *saved = arena_alloc(&scratch, bytes, 1, err);
    bool kept = saved && (is_loading || copy_sketches(sketches, false, saved, bytes, err)) &&
                keep_bytes(snapshot, "sketches", saved, bytes, err) &&
                (!is_loading || copy_sketches(sketches, true, saved, bytes, err));
    arena_free(&scratch);
    return kept;
}
