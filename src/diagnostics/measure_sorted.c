#include <stdatomic.h>

#include "base/numbers.h"
#include "base/parallel.h"
#include "diagnostics/measure.h"
#include "diagnostics/scan.h"

// Counts of draws.
enum { THREAD_BUDGET = 1 << 21, MAX_GROUP_BUDGET = 1 << 25 };

enum { MAX_GROUPS = 8 };

// Quantities whose draws are in memory together.
typedef struct {
    Scan scan;
    size_t capacity, rank_threads;
    atomic_bool has_missed; // the goal
    RankPlan plan;
    RankScratch scratch[MAX_THREADS];
} Group;

// A group keeps every thread busy, and is large enough that no field is read many times over.
static bool group_create(Arena *arena, Group *group, Error *err) {
    const Analysis *analysis = group->scan.analysis;
    RunShape shape = analysis->shape;
    size_t count = analysis->quantity_count, draws = shape.chains * shape.draws;
    size_t threads = group->scan.threads;
    size_t budget = max_size(threads * THREAD_BUDGET, count * draws / MAX_GROUPS);
    group->capacity = clamp_size(min_size(budget, MAX_GROUP_BUDGET) / draws, 1, count);
    // A few threads more than cores are quicker than a last turn that leaves most cores idle.
    size_t turns = max_size((group->capacity + threads / 2) / threads, 1);
    group->rank_threads = min_size(divide_up(group->capacity, turns), MAX_THREADS);
    TRY(slots_create(arena, analysis, group->capacity, draws, &group->scan.slots, err));
    TRY(rank_plan_create(arena, shape.chains, shape.draws, &group->plan, err));
    for (size_t i = 0; i < group->rank_threads; i++)
        TRY(rank_scratch_create(arena, &group->plan, &group->scratch[i], err));
    return true;
}

static bool rank_quantity(void *context, size_t thread, size_t slot, Error *err) {
    (void)err;
    Group *group = context;
    if (group->has_missed)
        return true;
    Quantity *quantity = &group->scan.analysis->quantities[group->scan.first + slot];
    RunShape shape = group->scan.analysis->shape;
    Reals draws = slot_of(group->scan.slots, slot, quantity);
    quantity->moments = (Moments){0}; // a suspect is measured twice
    for (size_t chain = 0; chain < shape.chains; chain++) {
        ChainSums sums;
        chain_sums_add(&sums, reals_from(draws, chain * shape.draws), 1, 0, shape.draws,
                       shape.draws);
        moments_add_chain(&quantity->moments, &sums, shape);
    }
    if (!quantity->moments.non_finite)
        quantity->figures = rank_figures(draws, &group->scratch[thread]);
    if (misses_goal(group->scan.analysis, quantity))
        group->has_missed = true;
    return true;
}

static bool measure_group(Group *group, size_t first, size_t count, Error *err) {
    group->scan.first = first;
    group->scan.count = count;
    return group->has_missed ||
           (scan_quantities(&group->scan, err) &&
            parallel_for(group->rank_threads, count, rank_quantity, group, err));
}

bool measure_by_sorting(Arena *scratch, Analysis *analysis, size_t threads, Error *err) {
    Group group = {.scan = {.analysis = analysis,
                            .threads = threads,
                            .range = whole_run(analysis->shape),
                            .stratum = 1}};
    TRY(group_create(scratch, &group, err));
    for (size_t i = 0; i < analysis->goal.suspect_count; i++)
        TRY(measure_group(&group, analysis->goal.suspects[i], 1, err));
    for (size_t first = 0, count = analysis->quantity_count; first < count; first += group.capacity)
        TRY(measure_group(&group, first, min_size(group.capacity, count - first), err));
    return true;
}
