#include "report/analysis.h"

#include <math.h>

#include "base/numbers.h"
#include "report/parallel.h"
#include "report/scan.h"

// Counts of draws.
enum {
    QUANTITY_BUDGET = 1 << 20,
    TOTAL_BUDGET = 1 << 27,
    MIN_QUANTITY_BUDGET = 1 << 8,
    MAX_GROUP_BUDGET = 1 << 25,
};

enum { MIN_SUBSET_CHAINS = 4, MAX_GROUPS = 8 };

static size_t quantity_budget(size_t quantities) {
    return clamp_size(TOTAL_BUDGET / max_size(quantities, 1), MIN_QUANTITY_BUDGET, QUANTITY_BUDGET);
}

// Evenly spaced chains are spread over the superchains. Chains are cut only when the budget does
// not hold the few that R-hat needs.
DrawRange choose_subset(RunShape shape, size_t quantities) {
    size_t budget = quantity_budget(quantities);
    size_t stride = divide_up(shape.chains, max_size(budget / shape.draws, 1));
    stride = clamp_size(stride, 1, shape.chains / MIN_SUBSET_CHAINS);
    size_t chains = divide_up(shape.chains, stride);
    size_t draws = min_size(shape.draws, budget / chains);
    return (DrawRange){0, chains, stride, shape.draws - draws, draws};
}

// Quantities whose subsets are in memory together.
typedef struct {
    Analysis *analysis;
    size_t first, count, capacity;
    char *slots;
    size_t slot_bytes;
    size_t rank_threads;
    RankPlan plan;
    RankScratch scratch[MAX_THREADS];
} Group;

// A group keeps every thread busy, and is large enough that no field is read many times over.
static bool group_create(Arena *arena, size_t threads, Group *group, Error *err) {
    const Analysis *analysis = group->analysis;
    size_t count = analysis->quantity_count;
    size_t draws = analysis->subset.chains * analysis->subset.draws;
    size_t budget =
        max_size(2 * threads * QUANTITY_BUDGET, count * quantity_budget(count) / MAX_GROUPS);
    group->capacity = clamp_size(min_size(budget, MAX_GROUP_BUDGET) / draws, 1, count);
    // A few threads more than cores are quicker than a last turn that leaves most cores idle.
    size_t turns = max_size((group->capacity + threads / 2) / threads, 1);
    group->rank_threads = min_size(divide_up(group->capacity, turns), MAX_THREADS);

    bool wide = false;
    for (size_t i = 0; i < analysis->fields.count; i++)
        wide |= needs_doubles(&analysis->fields.items[i].field);
    group->slot_bytes = draws * real_size(wide);
    TRY(group->slots = arena_alloc(arena, group->capacity, group->slot_bytes, err));
    TRY(rank_plan_create(arena, analysis->subset.chains, analysis->subset.draws, &group->plan,
                         err));
    for (size_t i = 0; i < group->rank_threads; i++)
        TRY(rank_scratch_create(arena, &group->plan, &group->scratch[i], err));
    return true;
}

// The group that holds a field's first quantity also sums the moments of all its quantities.
static bool gather_group(const Group *group, size_t threads, Error *err) {
    const Analysis *analysis = group->analysis;
    size_t field_first = 0;
    for (size_t i = 0; i < analysis->fields.count; i++) {
        const StoredDraws *stored = &analysis->fields.items[i];
        size_t from = max_size(field_first, group->first);
        size_t to = min_size(field_first + stored->field.count, group->first + group->count);
        if (from < to) {
            Scan scan = {
                .stored = stored,
                .shape = analysis->shape,
                .subset = analysis->subset,
                .threads = threads,
                .quantities = from == field_first ? &analysis->quantities[from] : NULL,
                .first = from - field_first,
                .count = to - from,
                .slots = group->slots + (from - group->first) * group->slot_bytes,
                .slot_bytes = group->slot_bytes,
            };
            TRY(scan_field(&scan, err));
        }
        field_first += stored->field.count;
    }
    return true;
}

static bool rank_quantity(void *context, size_t thread, size_t slot, Error *err) {
    (void)err;
    Group *group = context;
    const Analysis *analysis = group->analysis;
    Quantity *quantity = &analysis->quantities[group->first + slot];
    Reals draws = {group->slots + slot * group->slot_bytes, needs_doubles(quantity->field)};
    RankFigures figures = quantity->moments.non_finite
                              ? undefined_rank_figures
                              : rank_figures(draws, &group->scratch[thread]);
    double scale = (double)(analysis->shape.chains * analysis->shape.draws) /
                   (double)(analysis->subset.chains * analysis->subset.draws);
    figures.ess_bulk *= scale;
    figures.ess_tail *= scale;
    figures.ess_mean *= scale;
    quantity->figures = figures;
    return true;
}

static bool measure_quantities(Arena *scratch, Analysis *analysis, size_t threads, Error *err) {
    Group group = {.analysis = analysis};
    TRY(group_create(scratch, threads, &group, err));
    for (; group.first < analysis->quantity_count; group.first += group.capacity) {
        group.count = min_size(group.capacity, analysis->quantity_count - group.first);
        TRY(gather_group(&group, threads, err));
        TRY(parallel_for(group.rank_threads, group.count, rank_quantity, &group, err));
    }
    return true;
}

static bool read_attributes(Reader *reader, Analysis *analysis, Error *err) {
    SamplerCounts *counts = &analysis->counts;
    uint64_t siblings = 1;
    TRY(reader_get_text(reader, "sampler", &analysis->sampler, err));
    TRY(reader_get_text(reader, "precision", &analysis->precision, err));
    TRY(reader_get_number(reader, "log_marginal_likelihood", &analysis->log_evidence, err));
    TRY(reader_get_count(reader, "chains_per_superchain", &siblings, err));
    analysis->shape.chains_per_superchain = siblings;
    return reader_get_count(reader, "sampling_transitions", &counts->transitions, err) &&
           reader_get_count(reader, "sampling_divergences", &counts->divergences, err) &&
           reader_get_count(reader, "sampling_non_finite", &counts->non_finite, err) &&
           reader_get_count(reader, "sampling_at_limit", &counts->at_limit, err) &&
           reader_get_count(reader, "restarted_chains", &counts->restarted_chains, err);
}

static bool list_quantities(Arena *arena, Analysis *analysis, Error *err) {
    const StoredDrawsList *fields = &analysis->fields;
    size_t count = 0;
    for (size_t i = 0; i < fields->count; i++)
        count += fields->items[i].field.count;
    TRY(NEW(arena, analysis->quantities, count, err));
    for (size_t i = 0; i < fields->count; i++)
        for (size_t index = 0; index < fields->items[i].field.count; index++)
            analysis->quantities[analysis->quantity_count++] =
                (Quantity){.field = &fields->items[i].field, .index = index};
    return true;
}

bool analyse_posterior(Arena *arena, Reader *reader, size_t threads, Analysis *analysis,
                       Error *err) {
    *analysis = (Analysis){.sampler = "", .precision = "", .log_evidence = NAN};
    TRY(read_attributes(reader, analysis, err));
    TRY(reader_list_draws(reader, "posterior", &analysis->fields, err));
    TRY(list_quantities(arena, analysis, err));
    analysis->shape.chains = analysis->fields.items[0].chains;
    analysis->shape.draws = analysis->fields.items[0].draws;
    analysis->subset = choose_subset(analysis->shape, analysis->quantity_count);

    Arena scratch = {0};
    bool ok = measure_quantities(&scratch, analysis, clamp_size(threads, 1, MAX_THREADS), err);
    arena_free(&scratch);
    return ok;
}
