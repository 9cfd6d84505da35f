#include "engine/posterior/design.h"

#include <math.h>

#include "base/numbers.h"

// The share of a column's entries that may lose bits. Any smooth distribution has a few near 0.
static const double MOST_COARSE = 0.01;

static size_t padded_columns(const Plan *plan) {
    return round_up(plan->forms.columns, SIMRUN_TILE_SIDE);
}

static size_t block_count(const Job *job, const Plan *plan) {
    return divide_up(job->model.observations, SIMRUN_TILE_SIDE) *
           (padded_columns(plan) / SIMRUN_TILE_SIDE);
}

static size_t blocks_bytes(const Job *job, const Plan *plan) {
    return block_count(job, plan) * SIMRUN_DESIGN_BLOCK_BYTES;
}

size_t design_bytes(const Job *job, const Plan *plan) {
    return blocks_bytes(job, plan) + padded_columns(plan) * sizeof(simrun_column);
}

static bool launch(Chains *chains, const char *name, size_t groups, size_t group, Error *err) {
    Kernel *kernel;
    const Argument arguments[] = {BUFFER_ARGUMENT(chains->job->data_buffer),
                                  BUFFER_ARGUMENT(chains->tiles)};
    return program_kernel(chains->program, name, &kernel, err) &&
           kernel_launch(kernel, (Grid){groups * group, group}, arguments, LENGTH(arguments), err);
}

bool design_lay_out(Chains *chains, Error *err) {
    const Plan *plan = &chains->plan;
    return launch(chains, "simrun_measure_design", padded_columns(plan), WARP * plan->slices,
                  err) &&
           launch(chains, "simrun_lay_out_design", block_count(chains->job, plan), WARP, err);
}

// A chain's coefficients share the scale of its largest term in any row. That is harmless in the
// rows that have such a term, so it is a column of huge entries among zeros that endangers the
// rest.
static bool keeps_bits(const simrun_column *columns, size_t count, size_t rows) {
    double smallest = INFINITY, largest_sparse = 0;
    for (const simrun_column *column = columns; column < columns + count; column++) {
        if (column->coarse > MOST_COARSE * (double)rows + 1)
            return false;
        if (column->zeros < rows)
            smallest = fmin(smallest, column->magnitude);
        if (column->zeros > 0)
            largest_sparse = fmax(largest_sparse, column->magnitude);
    }
    return largest_sparse <= ldexp(smallest, SIMRUN_HALVES_RANGE);
}

bool design_is_exact(Chains *chains, bool *is_exact, Error *err) {
    Job *job = chains->job;
    *is_exact = true;
    if (!chains->plan.uses_tensor_cores || chains->plan.by_group) // which has a float's range
        return true;
    size_t count = chains->plan.forms.columns;
    simrun_column *columns;
    TRY(NEW(job->arena, columns, count, err));
    TRY(buffer_read(chains->tiles, blocks_bytes(job, &chains->plan), count * sizeof *columns,
                    columns, err));
    *is_exact = keeps_bits(columns, count, job->model.observations);
    return true;
}
