#include "engine/trial/totals.h"

#include <inttypes.h>
#include <string.h>

bool totals_open(const Batch *batch, const char *name, size_t bytes, Totals *totals, Error *err) {
    Arena *arena = batch->job->arena;
    *totals = (Totals){.batch = batch, .bytes = bytes, .name = name};
    return (totals->now = arena_alloc(arena, bytes, 1, err)) &&
           (totals->trials_name = arena_printf(arena, err, "%s_trials", name)) &&
           (totals->before_name = arena_printf(arena, err, "%s_before_short_block", name)) &&
           (totals->before_short_block = arena_alloc(arena, bytes, 1, err));
}

void totals_begin_block(Totals *totals, size_t block) {
    totals->knows_before = block_is_short(totals->batch, block);
    if (totals->knows_before)
        memcpy(totals->before_short_block, totals->now, totals->bytes);
    totals->trials = batch_block_end(totals->batch, block);
}

static size_t in_whole_blocks(const Totals *totals, size_t trials) {
    return trials - trials % totals->batch->plan.block;
}

size_t totals_kept(const Totals *totals, bool is_final) {
    size_t whole = in_whole_blocks(totals, totals->trials);
    if (!is_final || whole == totals->trials)
        return totals->trials;
    return totals->knows_before ? whole : 0;
}

static bool save(Totals *totals, bool is_final, Snapshot *snapshot, Error *err) {
    uint64_t trials = totals_kept(totals, is_final);
    void *sums = trials == totals->trials ? totals->now : totals->before_short_block;
    TRY(KEEP(snapshot, totals->trials_name, trials, err));
    TRY(trials == 0 || keep_bytes(snapshot, totals->name, sums, totals->bytes, err));
    return is_final || !totals->knows_before ||
           keep_bytes(snapshot, totals->before_name, totals->before_short_block, totals->bytes,
                      err);
}

static bool load(Totals *totals, uint64_t trials, Snapshot *snapshot, Error *err) {
    const Config *config = &totals->batch->job->config;
    size_t whole = in_whole_blocks(totals, trials);
    if (trials > config->trial.trials)
        return refuse(err, config_origin(config, "trial.trials"),
                      "the run has made %" PRIu64 " trials already; ask for at least as many, or "
                      "start again with --overwrite",
                      trials);
    TRY(snapshot_has(snapshot, totals->before_name, &totals->knows_before, err));
    TRY(!totals->knows_before ||
        keep_bytes(snapshot, totals->before_name, totals->before_short_block, totals->bytes, err));
    if (trials == whole || trials == config->trial.trials) {
        totals->trials = trials;
        return keep_bytes(snapshot, totals->name, totals->now, totals->bytes, err);
    }
    if (totals->knows_before) {
        totals->trials = whole;
        totals->knows_before = false;
        memcpy(totals->now, totals->before_short_block, totals->bytes);
    }
    return true;
}

bool totals_keep(Totals *totals, bool is_final, Snapshot *snapshot, Error *err) {
    if (!snapshot->is_loading)
        return save(totals, is_final, snapshot, err);
    bool has;
    uint64_t trials = 0;
    TRY(snapshot_has(snapshot, totals->trials_name, &has, err));
    TRY(!has || KEEP(snapshot, totals->trials_name, trials, err));
    return trials == 0 || load(totals, trials, snapshot, err);
}
