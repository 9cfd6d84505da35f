// Predictions with missing draws have no chains to speak of, so they get only a mean, an sd and
// quantiles, from the draws that are there.
#include <math.h>

#include "base/numbers.h"
#include "diagnostics/measure.h"
#include "diagnostics/scan.h"

enum {
    GROUP = 64,            // quantities that share a pass
    BLOCK_DRAWS = 1 << 15, // of one quantity
    MOST_SAMPLE = 1 << 17, // likewise, for its quantiles
};

typedef struct {
    Scan scan;
    size_t stratum, room; // a sample has one draw in so many, and so at most `room`
    double *samples;      // [GROUP][room]
    size_t sampled[GROUP];
    SortEntry *entries;
} Group;

static void take_block(Group *group, size_t slot, size_t start) {
    const Scan *scan = &group->scan;
    Quantity *quantity = &scan->analysis->quantities[scan->first + slot];
    Reals draws = slot_of(scan->slots, slot, quantity);
    for (size_t i = 0; i < scan->range.chains * scan->range.draws; i++) {
        double value = real_at(draws, i);
        if (isnan(value)) {
            quantity->missing++;
            continue;
        }
        spread_add(&quantity->present, value);
        if (start + i == draw_of_stratum((start + i) / group->stratum, group->stratum))
            group->samples[slot * group->room + group->sampled[slot]++] = value;
    }
}

static void set_quantiles(Group *group, size_t slot, RankFigures *figures) {
    Reals sample = {group->samples + slot * group->room, true};
    Sorted sorted = sort_reals(sample, group->sampled[slot], group->entries);
    figures->q5 = sorted_quantile(sorted, 0.05);
    figures->q50 = sorted_quantile(sorted, 0.5);
    figures->q95 = sorted_quantile(sorted, 0.95);
}

static bool measure_group(Group *group, Error *err) {
    Scan *scan = &group->scan;
    RunShape shape = scan->analysis->shape;
    Quantity *quantities = &scan->analysis->quantities[scan->first];
    size_t draws = min_size(shape.draws, BLOCK_DRAWS), chains = BLOCK_DRAWS / draws;
    for (size_t chain = 0; chain < shape.chains; chain += chains) {
        for (size_t draw = 0; draw < shape.draws; draw += draws) {
            scan->range = (DrawRange){chain, min_size(chains, shape.chains - chain), 1, draw,
                                      min_size(draws, shape.draws - draw)};
            TRY(scan_quantities(scan, err));
            for (size_t slot = 0; slot < scan->count; slot++)
                if (quantities[slot].moments.non_finite)
                    take_block(group, slot, chain * shape.draws + draw);
        }
    }
    for (size_t slot = 0; slot < scan->count; slot++) {
        if (group->sampled[slot])
            set_quantiles(group, slot, &quantities[slot].figures);
        group->sampled[slot] = 0;
    }
    return true;
}

static bool group_create(Arena *arena, Group *group, Error *err) {
    const Analysis *analysis = group->scan.analysis;
    size_t draws = analysis->shape.chains * analysis->shape.draws;
    size_t count = min_size(GROUP, analysis->quantity_count - group->scan.first);
    group->stratum = divide_up(draws, MOST_SAMPLE);
    group->room = divide_up(draws, group->stratum);
    return slots_create(arena, analysis, count, BLOCK_DRAWS, &group->scan.slots, err) &&
           NEW(arena, group->samples, count * group->room, err) &&
           NEW(arena, group->entries, 2 * group->room, err);
}

bool measure_present(Arena *scratch, Analysis *analysis, size_t threads, Error *err) {
    Group group = {.scan = {.analysis = analysis,
                            .first = analysis->parameter_count,
                            .threads = threads,
                            .stratum = 1}};
    for (Scan *scan = &group.scan; scan->first < analysis->quantity_count;
         scan->first += scan->count) {
        scan->count = 1;
        if (!analysis->quantities[scan->first].moments.non_finite)
            continue;
        scan->count = min_size(GROUP, analysis->quantity_count - scan->first);
        TRY(group.entries || group_create(scratch, &group, err));
        TRY(measure_group(&group, err));
    }
    return true;
}
