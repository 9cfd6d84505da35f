#include "engine/posterior/tiles.h"

#include "base/numbers.h"
#include "engine/posterior/design.h"

enum { STRIP_WRITE_BYTES = 1 << 20 };

size_t tiles_bytes(const Job *job, const Plan *plan) {
    const Strips *strips = &plan->forms.strips;
    return plan->uses_tensor_cores ? design_bytes(job, plan)
           : plan->by_group        ? work_group_tables_bytes(plan)
                                   : strips->count * strips_tile_bytes(strips);
}

static bool write_strips(Chains *chains, Error *err) {
    const Strips *strips = &chains->plan.forms.strips;
    size_t bytes = strips_tile_bytes(strips);
    if (!bytes)
        return true;
    size_t together = min_size(divide_up(STRIP_WRITE_BYTES, bytes), strips->count);
    char *tiles = arena_alloc(chains->job->arena, together, bytes, err);
    TRY(tiles);
    for (size_t first = 0; first < strips->count; first += together) {
        size_t count = min_size(together, strips->count - first);
        for (size_t i = 0; i < count; i++)
            strips_fill_tile(strips, chains->job->data, first + i, tiles + i * bytes);
        TRY(buffer_write(chains->tiles, first * bytes, count * bytes, tiles, err));
    }
    return true;
}

static bool write_tables(Chains *chains, Error *err) {
    const Tables *tables = &chains->plan.group.distribution.tables;
    size_t bytes = tables_bytes(tables);
    Arena scratch = {0};
    char *copy;
    bool written =
        !bytes || (NEW(&scratch, copy, bytes, err) &&
                   tables_fill(tables, chains->job->data, chains->plan.slices, copy, err) &&
                   buffer_write(chains->tiles, 0, bytes, copy, err));
    arena_free(&scratch);
    return written;
}

bool tiles_lay_out(Chains *chains, Error *err) {
    const Plan *plan = &chains->plan;
    TRY(!plan->by_group || write_tables(chains, err));
    return plan->uses_tensor_cores ? design_lay_out(chains, err)
                                   : plan->by_group || write_strips(chains, err);
}
