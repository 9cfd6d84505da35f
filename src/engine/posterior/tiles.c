#include "engine/posterior/tiles.h"

#include "base/numbers.h"
#include "engine/posterior/design.h"

enum { STRIP_WRITE_BYTES = 1 << 20 };

// Of a team's design matrix.
static size_t padded_rows(const Job *job, const Plan *plan) {
    size_t warps = plan->group_chains * plan->slices / WARP;
    return SIMRUN_ROUNDS_OF(job->model.observations, warps) * warps * SIMRUN_TILE_SIDE;
}

static size_t group_bytes(const Job *job, const Plan *plan) {
    size_t row = SIMRUN_WIDE_BLOCKS(plan->forms.columns) * SIMRUN_TILE_SIDE * sizeof(float);
    return work_group_tables_bytes(plan) +
           (plan->uses_tensor_cores ? padded_rows(job, plan) * row : 0);
}

size_t tiles_bytes(const Job *job, const Plan *plan) {
    const Strips *strips = &plan->forms.strips;
    return plan->by_group            ? group_bytes(job, plan)
           : plan->uses_tensor_cores ? design_bytes(job, plan)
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

static bool lay_out_squares(Chains *chains, Error *err) {
    Kernel *kernel;
    const Argument arguments[] = {BUFFER_ARGUMENT(chains->job->data_buffer),
                                  BUFFER_ARGUMENT(chains->tiles)};
    TRY(program_kernel(chains->program, "simrun_lay_out_squares", &kernel, err));
    Grid grid = kernel_grid(kernel, padded_rows(chains->job, &chains->plan), WARP);
    return kernel_launch(kernel, grid, arguments, LENGTH(arguments), err);
}

bool tiles_lay_out(Chains *chains, Error *err) {
    const Plan *plan = &chains->plan;
    if (plan->by_group)
        return write_tables(chains, err) &&
               (!plan->uses_tensor_cores || lay_out_squares(chains, err));
    return plan->uses_tensor_cores ? design_lay_out(chains, err) : write_strips(chains, err);
}
