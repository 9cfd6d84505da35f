// The first pass takes the moments and a sample, and the second the figures. Only a quantile that
// the sample placed too loosely needs another. Nothing that shapes the sums depends on the threads.
#include "base/numbers.h"
#include "base/parallel.h"
#include "diagnostics/measure.h"
#include "diagnostics/pipeline.h"
#include "diagnostics/scan.h"
#include "stats/rank_stream.h"

enum {
    GROUP_BYTES = 1 << 27, // for the streams of the quantities that share their passes
    BLOCK_NUMBERS = 1 << 21,
    MOST_BLOCK_DRAWS = 1 << 17, // of one quantity
    LEAST_SAMPLE = 1 << 14,
    MOST_SAMPLE = 1 << 16,
    LEAST_STRATUM = 16, // unless the sample would be too small
};

typedef struct {
    StreamPlan plan;
    Scan scan; // of the first pass
    size_t threads;
    size_t block_chains, block_draws; // whole chains if they fit, or else a stretch of one
    Slots buffers[PIPELINE_BUFFERS];
    RankStream *streams;
    bool *is_done;
    StreamScratch scratch[MAX_THREADS];
} Group;

static Quantity *quantity_of(const Group *group, size_t slot) {
    return &group->scan.analysis->quantities[group->scan.first + slot];
}

static bool group_create(Arena *arena, Group *group, Error *err) {
    size_t count = group->scan.count, room = clamp_size(BLOCK_NUMBERS / count, 1, MOST_BLOCK_DRAWS);
    group->block_draws = min_size(room, group->plan.shape.draws);
    group->block_chains = room / group->block_draws;
    group->threads = min_size(group->scan.threads, count + 1);
    for (size_t i = 0; i < PIPELINE_BUFFERS; i++)
        TRY(slots_create(arena, group->scan.analysis, count, room, &group->buffers[i], err));
    TRY(NEW(arena, group->streams, count, err) && NEW(arena, group->is_done, count, err));
    for (size_t i = 0; i < count; i++)
        TRY(rank_stream_create(arena, &group->plan, &group->streams[i], err));
    for (size_t i = 0; i < group->threads; i++)
        TRY(stream_scratch_create(arena, &group->plan, &group->scratch[i], err));
    return true;
}

static bool start_stream(void *context, size_t thread, size_t slot, Error *err) {
    (void)err;
    Group *group = context;
    const Quantity *quantity = quantity_of(group, slot);
    Reals sample = slot_of(group->scan.slots, slot, quantity);
    group->is_done[slot] = quantity->moments.non_finite > 0;
    if (!group->is_done[slot])
        rank_stream_start(
            &group->streams[slot], &quantity->moments,
            sort_reals(sample, group->plan.sample_size, group->scratch[thread].entries));
    return true;
}

static bool take_samples(Group *group, Error *err) {
    Scan *scan = &group->scan;
    Arena samples = {0};
    bool ok = slots_create(&samples, scan->analysis, scan->count, group->plan.sample_size,
                           &scan->slots, err) &&
              scan_quantities(scan, err) &&
              parallel_for(group->threads, scan->count, start_stream, group, err);
    arena_free(&samples);
    return ok;
}

static size_t blocks_along_chain(const Group *group) {
    return divide_up(group->plan.shape.draws, group->block_draws);
}

static DrawRange range_of(const Group *group, size_t block) {
    RunShape shape = group->plan.shape;
    size_t chain = block / blocks_along_chain(group) * group->block_chains;
    size_t draw = block % blocks_along_chain(group) * group->block_draws;
    return (DrawRange){chain, min_size(group->block_chains, shape.chains - chain), 1, draw,
                       min_size(group->block_draws, shape.draws - draw)};
}

static bool read_block(void *context, size_t block, Error *err) {
    const Group *group = context;
    Scan scan = group->scan;
    scan.range = range_of(group, block);
    scan.sums_moments = false;
    scan.stratum = 1;
    scan.slots = group->buffers[block % PIPELINE_BUFFERS];
    return scan_quantities(&scan, err);
}

static void add_block(void *context, size_t thread, size_t block, size_t slot) {
    Group *group = context;
    DrawRange range = range_of(group, block);
    Reals draws = slot_of(group->buffers[block % PIPELINE_BUFFERS], slot, quantity_of(group, slot));
    if (!group->is_done[slot])
        rank_stream_add(&group->streams[slot], draws, range.chains * range.draws,
                        &group->scratch[thread]);
}

static bool end_pass(void *context, size_t thread, size_t slot, Error *err) {
    (void)err;
    Group *group = context;
    if (!group->is_done[slot])
        group->is_done[slot] = rank_stream_end_pass(&group->streams[slot], &group->scratch[thread]);
    return true;
}

static bool measure_group(Arena *arena, Group *group, Error *err) {
    TRY(group_create(arena, group, err) && take_samples(group, err));
    size_t blocks =
        divide_up(group->plan.shape.chains, group->block_chains) * blocks_along_chain(group);
    Pipeline pass = {blocks, group->scan.count, read_block, add_block, group};
    for (size_t slot = 0; slot < pass.consumers; slot++) {
        while (!group->is_done[slot])
            TRY(pipeline_run(arena, &pass, group->threads, err) &&
                parallel_for(group->threads, pass.consumers, end_pass, group, err));
        quantity_of(group, slot)->figures = group->streams[slot].figures;
    }
    return true;
}

bool measure_by_streaming(Analysis *analysis, size_t threads, Error *err) {
    size_t draws = analysis->shape.chains * analysis->shape.draws, count = analysis->quantity_count;
    size_t stratum = divide_up(draws, clamp_size(draws / LEAST_STRATUM, LEAST_SAMPLE, MOST_SAMPLE));
    StreamPlan plan = {analysis->shape, draws / stratum, any_needs_doubles(analysis)};
    size_t bytes = rank_stream_bytes(&plan) + plan.sample_size * real_size(plan.wide);
    size_t capacity = divide_up(count, divide_up(count * bytes, GROUP_BYTES));
    bool ok = true;
    for (size_t first = 0; ok && first < count; first += capacity) {
        Group group = {.plan = plan,
                       .scan = {.analysis = analysis,
                                .first = first,
                                .count = min_size(capacity, count - first),
                                .threads = threads,
                                .range = whole_run(analysis->shape),
                                .sums_moments = true,
                                .stratum = stratum}};
        Arena scratch = {0};
        ok = measure_group(&scratch, &group, err);
        arena_free(&scratch);
        for (size_t slot = 0; ok && slot < group.scan.count; slot++)
            if (misses_goal(analysis, quantity_of(&group, slot)))
                return true;
    }
    return ok;
}
