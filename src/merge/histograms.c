#include "merge/histograms.h"

#include <math.h>
#include <string.h>

#include "merge/estimates.h"

// The histograms of one field's numbers, which share their edges.
typedef struct {
    double *edges;  // [bins + 1]
    double *inside; // [count][bins]
    double *below, *above;
} Counts;

typedef struct {
    const char *name, *edges_name, *below_name, *above_name;
    size_t count, bins;
    Counts sum;
    double span; // of the edges so far; negative before the first
    bool is_inexact;
} FieldPool;

typedef LIST(FieldPool) Pool;

static bool open_field(Arena *arena, FieldPool *field, Error *err) {
    Counts *sum = &field->sum;
    return (field->edges_name = arena_printf(arena, err, "%s_edges", field->name)) &&
           (field->below_name = arena_printf(arena, err, "%s_underflow", field->name)) &&
           (field->above_name = arena_printf(arena, err, "%s_overflow", field->name)) &&
           NEW(arena, sum->edges, field->bins + 1, err) &&
           NEW(arena, sum->inside, field->count * field->bins, err) &&
           NEW(arena, sum->below, field->count, err) && NEW(arena, sum->above, field->count, err);
}

static bool open_pool(Arena *arena, const MergePlan *plan, size_t layer, Pool *pool, Error *err) {
    for (const Array *array = plan->arrays.items; array < plan->arrays.items + plan->arrays.count;
         array++) {
        size_t shape[MAX_RANK], values = array_shape_in_layer(array, layer, shape);
        if (values == 0 || array->rank == 0 ||
            strcmp(array->dimensions[array->rank - 1]->axis.name, "histogram_bin") != 0 ||
            strcmp(array->group, "histogram") != 0)
            continue;
        size_t bins = shape[array->rank - 1];
        FieldPool field = {.name = array->name, .count = values / bins, .bins = bins, .span = -1};
        TRY(open_field(arena, &field, err) && LIST_PUSH(arena, pool, field, err));
    }
    return true;
}

// The widest bins are the ones that split the others least.
static bool offer_edges(void *context, Run *run, Reader *reader, Arena *scratch, Error *err) {
    (void)scratch;
    const Pool *pool = context;
    StoredArrayList group;
    TRY(reader_list_arrays(reader, "histogram", 0, &group, err));
    for (FieldPool *field = pool->items; field < pool->items + pool->count; field++) {
        double *edges;
        TRY(read_figures(run, &group, field->edges_name, field->bins + 1, &edges, err));
        double span = edges[field->bins] - edges[0];
        if (span > field->span) {
            field->span = span;
            memcpy(field->sum.edges, edges, (field->bins + 1) * sizeof *edges);
        }
    }
    return true;
}

// Place 0 is the underflow, places 1 to `bins` are the bins, and the last is the overflow.
static void add_at(const FieldPool *field, size_t number, size_t place, double count) {
    if (place == 0)
        field->sum.below[number] += count;
    else if (place > field->bins)
        field->sum.above[number] += count;
    else
        field->sum.inside[number * field->bins + place - 1] += count;
}

// Spreads each bin's count evenly over its width.
static void rebin(FieldPool *field, const Counts *part, size_t number) {
    const double *edges = field->sum.edges;
    size_t bins = field->bins, place = 0;
    for (size_t bin = 0; bin < bins; bin++) {
        double low = part->edges[bin], high = part->edges[bin + 1];
        double count = part->inside[number * bins + bin], left = count;
        while (place <= bins && edges[place] <= low)
            place++;
        double from = low;
        for (; place <= bins && edges[place] < high; place++) {
            double share = count * ((edges[place] - from) / (high - low));
            add_at(field, number, place, share);
            left -= share;
            from = edges[place];
            field->is_inexact |= count != 0;
        }
        add_at(field, number, place, left);
    }
    // What fell outside the run's range may belong inside the pool's.
    field->is_inexact |= (part->below[number] != 0 && part->edges[0] > edges[0]) ||
                         (part->above[number] != 0 && part->edges[bins] < edges[bins]);
}

static void add_counts(FieldPool *field, const Counts *part) {
    size_t bins = field->bins;
    bool is_aligned = memcmp((const void *)part->edges, (const void *)field->sum.edges,
                             (bins + 1) * sizeof(double)) == 0;
    for (size_t number = 0; number < field->count; number++) {
        field->sum.below[number] += part->below[number];
        field->sum.above[number] += part->above[number];
        for (size_t i = number * bins; is_aligned && i < (number + 1) * bins; i++)
            field->sum.inside[i] += part->inside[i];
        if (!is_aligned)
            rebin(field, part, number);
    }
}

static bool add_run(void *context, Run *run, Reader *reader, Arena *scratch, Error *err) {
    (void)scratch;
    const Pool *pool = context;
    StoredArrayList group;
    TRY(reader_list_arrays(reader, "histogram", 0, &group, err));
    for (FieldPool *field = pool->items; field < pool->items + pool->count; field++) {
        Counts part;
        TRY(read_figures(run, &group, field->edges_name, field->bins + 1, &part.edges, err));
        TRY(read_figures(run, &group, field->name, field->count * field->bins, &part.inside, err));
        TRY(read_figures(run, &group, field->below_name, field->count, &part.below, err));
        TRY(read_figures(run, &group, field->above_name, field->count, &part.above, err));
        add_counts(field, &part);
    }
    return true;
}

bool pool_histograms(Arena *scratch, const MergePlan *plan, size_t layer, const char **inexact,
                     Error *err) {
    Pool pool = {0};
    TRY(open_pool(scratch, plan, layer, &pool, err));
    TRY(runs_visit_layer(plan->runs, layer, offer_edges, &pool, err));
    TRY(runs_visit_layer(plan->runs, layer, add_run, &pool, err));
    for (const FieldPool *field = pool.items; field < pool.items + pool.count; field++) {
        TRY(merge_plan_write(plan, "histogram", field->edges_name, layer, field->sum.edges, err));
        TRY(merge_plan_write(plan, "histogram", field->name, layer, field->sum.inside, err));
        TRY(merge_plan_write(plan, "histogram", field->below_name, layer, field->sum.below, err));
        TRY(merge_plan_write(plan, "histogram", field->above_name, layer, field->sum.above, err));
        if (field->is_inexact)
            *inexact = field->name;
    }
    return true;
}
