#include "merge/histograms.h"

#include <string.h>

#include "merge/estimates.h"
#include "stats/bin_grid.h"

// The histograms of one field's numbers, which share their edges.
typedef struct {
    double *edges;  // [bins + 1]
    double *inside; // [count][bins]
    double *below, *above;
    Span seen; // holds every value that was counted
} Counts;

typedef struct {
    const char *name, *edges_name, *below_name, *above_name;
    size_t count, bins;
    Counts sum;
    bool has_edges, edges_differ, is_whole, is_inexact;
    BinGrid grid; // of the sum, if the runs' edges differ
} FieldPool;

typedef struct {
    LIST(FieldPool) fields;
    bool has_single, has_double; // runs of each precision
} Pool;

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
    for (const Array *array = plan->arrays.items; array != LIST_END(plan->arrays); array++) {
        size_t shape[MAX_RANK], values = array_shape_in_layer(array, layer, shape);
        if (values == 0 || array->rank == 0 ||
            strcmp(array->dimensions[array->rank - 1]->axis.name, "histogram_bin") != 0 ||
            strcmp(array->group, "histogram") != 0)
            continue;
        size_t bins = shape[array->rank - 1];
        FieldPool field = {
            .name = array->name, .count = values / bins, .bins = bins, .sum.seen = EMPTY_SPAN};
        TRY(open_field(arena, &field, err) && LIST_PUSH(arena, &pool->fields, field, err));
    }
    return true;
}

typedef struct {
    const Run *run;
    StoredArrayList histogram, minimum, maximum, non_finite;
} Groups;

static bool list_groups(const Run *run, Reader *reader, Groups *groups, Error *err) {
    groups->run = run;
    return reader_list_arrays(reader, "histogram", 0, &groups->histogram, err) &&
           reader_list_arrays(reader, "minimum", 0, &groups->minimum, err) &&
           reader_list_arrays(reader, "maximum", 0, &groups->maximum, err) &&
           reader_list_arrays(reader, "non_finite", 0, &groups->non_finite, err);
}

static bool lie_between_whole_numbers(const double *edges, size_t bins) {
    for (size_t k = 0; k <= bins; k++)
        TRY(edges[k] - floor(edges[k]) == 0.5);
    return true;
}

static Span bin_span(const Counts *part, size_t bin) {
    return (Span){part->edges[bin], nextafter(part->edges[bin + 1], -INFINITY)};
}

// The extremes leave out the twin of a trial that is not finite, and the bins do not.
static bool find_seen(const Groups *groups, const FieldPool *field, Counts *part, Error *err) {
    const Run *run = groups->run;
    double *minimum, *maximum, *non_finite;
    TRY(read_figures(run, &groups->minimum, field->name, field->count, &minimum, err));
    TRY(read_figures(run, &groups->maximum, field->name, field->count, &maximum, err));
    TRY(read_figures(run, &groups->non_finite, field->name, field->count, &non_finite, err));
    bool is_paired = attribute_named(&run->attributes, "antithetic").count;
    part->seen = EMPTY_SPAN;
    for (size_t number = 0; number < field->count; number++) {
        part->seen = span_union(part->seen, (Span){minimum[number], maximum[number]});
        for (size_t bin = 0; is_paired && non_finite[number] > 0 && bin < field->bins; bin++)
            if (part->inside[number * field->bins + bin] != 0)
                part->seen = span_union(part->seen, bin_span(part, bin));
    }
    return true;
}

static bool read_counts(const Groups *groups, const FieldPool *field, Counts *part, Error *err) {
    const Run *run = groups->run;
    const StoredArrayList *group = &groups->histogram;
    return read_figures(run, group, field->edges_name, field->bins + 1, &part->edges, err) &&
           read_figures(run, group, field->name, field->count * field->bins, &part->inside, err) &&
           read_figures(run, group, field->below_name, field->count, &part->below, err) &&
           read_figures(run, group, field->above_name, field->count, &part->above, err) &&
           find_seen(groups, field, part, err);
}

// Each precision rounds the edges that [histogram] sets in its own way.
static bool edges_match(const Pool *pool, const double *a, const double *b, size_t bins) {
    bool is_mixed = pool->has_single && pool->has_double;
    for (size_t k = 0; k <= bins; k++)
        TRY(is_mixed ? (float)a[k] == (float)b[k] : a[k] == b[k]);
    return true;
}

static bool survey_run(void *context, Run *run, Reader *reader, Arena *scratch, Error *err) {
    (void)scratch;
    Pool *pool = context;
    Groups groups;
    Value precision = attribute_named(&run->attributes, "precision");
    bool is_double = precision.type == VALUE_TEXT && strcmp(precision.text, "double") == 0;
    *(is_double ? &pool->has_double : &pool->has_single) = true;
    TRY(list_groups(run, reader, &groups, err));
    for (size_t i = 0; i < pool->fields.count; i++) {
        FieldPool *field = &pool->fields.items[i];
        Counts part;
        TRY(read_counts(&groups, field, &part, err));
        if (!field->has_edges)
            memcpy(field->sum.edges, part.edges, (field->bins + 1) * sizeof *part.edges);
        field->has_edges = true;
        field->edges_differ |= !edges_match(pool, field->sum.edges, part.edges, field->bins);
        field->is_whole |= lie_between_whole_numbers(part.edges, field->bins);
        field->sum.seen = span_union(field->sum.seen, part.seen);
    }
    return true;
}

static Span values_within(const FieldPool *field, Span span) {
    return field->is_whole ? span_of_whole_numbers(span) : span;
}

// These are the bins that one run of all the trials would have.
static void choose_grid(const Pool *pool, FieldPool *field) {
    field->grid =
        bin_grid_new(field->bins, pool->has_single ? SCALAR_FLOAT : SCALAR_DOUBLE, field->is_whole);
    bin_grid_cover(&field->grid, values_within(field, field->sum.seen));
    bin_grid_edges(&field->grid, field->sum.edges);
}

// Adds a count of values in `span` to the one bin that holds it. Where there is none, returns
// false.
static bool add_to_one_bin(const FieldPool *field, size_t number, Span span, double count) {
    size_t bin = bin_grid_find(&field->grid, span.low);
    TRY(span.low >= span.high || bin == bin_grid_find(&field->grid, span.high));
    field->sum.inside[number * field->bins + bin] += count;
    return true;
}

static void spread_evenly(const FieldPool *field, size_t number, Span span, double count) {
    double half = field->is_whole ? 0.5 : 0, low = span.low - half, high = span.high + half;
    size_t last = bin_grid_find(&field->grid, span.high);
    for (size_t bin = bin_grid_find(&field->grid, span.low); bin <= last; bin++) {
        double overlap = fmin(high, field->sum.edges[bin + 1]) - fmax(low, field->sum.edges[bin]);
        field->sum.inside[number * field->bins + bin] += count * (overlap / (high - low));
    }
}

// A run's own grid always fits into the pool's. Only an earlier release's bins may not, and only
// those leave anything outside, which stays there since nothing says how it was spread.
static void move_to_grid(FieldPool *field, const Counts *part, size_t number) {
    for (size_t bin = 0; bin < field->bins; bin++) {
        double count = part->inside[number * field->bins + bin];
        Span span = values_within(field, span_intersection(bin_span(part, bin), part->seen));
        if (count != 0 && !add_to_one_bin(field, number, span, count)) {
            spread_evenly(field, number, span, count);
            field->is_inexact = true;
        }
    }
    const Span outside[] = {{part->seen.low, part->edges[0]},
                            {part->edges[field->bins], part->seen.high}};
    const double counts[] = {part->below[number], part->above[number]};
    for (int side = 0; side < 2; side++) {
        if (counts[side] != 0 &&
            !add_to_one_bin(field, number, values_within(field, outside[side]), counts[side])) {
            (side ? field->sum.above : field->sum.below)[number] += counts[side];
            field->is_inexact = true;
        }
    }
}

static void add_in_place(const FieldPool *field, const Counts *part, size_t number) {
    field->sum.below[number] += part->below[number];
    field->sum.above[number] += part->above[number];
    for (size_t i = number * field->bins; i < (number + 1) * field->bins; i++)
        field->sum.inside[i] += part->inside[i];
}

static bool add_run(void *context, Run *run, Reader *reader, Arena *scratch, Error *err) {
    (void)scratch;
    const Pool *pool = context;
    Groups groups;
    TRY(list_groups(run, reader, &groups, err));
    for (size_t i = 0; i < pool->fields.count; i++) {
        FieldPool *field = &pool->fields.items[i];
        Counts part;
        TRY(read_counts(&groups, field, &part, err));
        for (size_t number = 0; number < field->count; number++) {
            if (field->edges_differ)
                move_to_grid(field, &part, number);
            else
                add_in_place(field, &part, number);
        }
    }
    return true;
}

bool pool_histograms(Arena *scratch, const MergePlan *plan, size_t layer, const char **inexact,
                     Error *err) {
    Pool pool = {0};
    TRY(open_pool(scratch, plan, layer, &pool, err));
    TRY(runs_visit_layer(plan->runs, layer, survey_run, &pool, err));
    for (size_t i = 0; i < pool.fields.count; i++)
        if (pool.fields.items[i].edges_differ)
            choose_grid(&pool, &pool.fields.items[i]);
    TRY(runs_visit_layer(plan->runs, layer, add_run, &pool, err));
    for (size_t i = 0; i < pool.fields.count; i++) {
        const FieldPool *field = &pool.fields.items[i];
        TRY(merge_plan_write(plan, "histogram", field->edges_name, layer, field->sum.edges, err));
        TRY(merge_plan_write(plan, "histogram", field->name, layer, field->sum.inside, err));
        TRY(merge_plan_write(plan, "histogram", field->below_name, layer, field->sum.below, err));
        TRY(merge_plan_write(plan, "histogram", field->above_name, layer, field->sum.above, err));
        if (field->is_inexact)
            *inexact = field->name;
    }
    return true;
}
