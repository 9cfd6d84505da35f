#include "engine/posterior/design.h"

#include <math.h>

#include "base/numbers.h"

// The share of a column's entries that may lose bits. Any smooth distribution has a few near 0.
static const double MOST_COARSE = 0.01;

// It may have more if they are the end of a steady decline, as those of a Gaussian basis are.
static const double COARSE_PER_MIDDLING = 16;

static size_t padded_columns(const Plan *plan) {
    return plan->by_group ? SIMRUN_WIDE_BLOCKS(plan->forms.columns) * SIMRUN_TILE_SIDE
                          : round_up(plan->forms.columns, SIMRUN_TILE_SIDE);
}

static size_t padded_rows(const Job *job, const Plan *plan) {
    size_t tiles_together = plan->by_group ? plan->group_chains * plan->slices / WARP : 1;
    size_t rounds = SIMRUN_ROUNDS_OF(job->model.observations, tiles_together);
    return rounds * tiles_together * SIMRUN_TILE_SIDE;
}

static size_t block_count(const Job *job, const Plan *plan) {
    return padded_rows(job, plan) / SIMRUN_TILE_SIDE * (padded_columns(plan) / SIMRUN_TILE_SIDE);
}

// A team has one copy of the matrix, after its tables. Work-items have one for each product.
static size_t columns_offset(const Job *job, const Plan *plan) {
    size_t bytes = block_count(job, plan) * SIMRUN_DESIGN_BLOCK_BYTES;
    return plan->by_group ? work_group_tables_bytes(plan) + bytes / 2 : bytes;
}

size_t design_bytes(const Job *job, const Plan *plan) {
    return columns_offset(job, plan) + padded_columns(plan) * sizeof(simrun_column);
}

bool design_lay_out(Chains *chains, Error *err) {
    const Job *job = chains->job;
    const Plan *plan = &chains->plan;
    uint64_t offset = columns_offset(job, plan);
    const Argument arguments[] = {BUFFER_ARGUMENT(job->data_buffer), BUFFER_ARGUMENT(chains->tiles),
                                  VALUE_ARGUMENT(offset)};
    size_t group = plan->by_group ? plan->slices : WARP * plan->slices;
    Grid columns = {padded_columns(plan) * group, group};
    Grid entries = plan->by_group ? (Grid){padded_rows(job, plan), SIMRUN_TILE_SIDE}
                                  : (Grid){block_count(job, plan) * WARP, WARP};
    Kernel *measure, *lay_out;
    TRY(program_kernel(chains->program, "simrun_measure_design", &measure, err) &&
        program_kernel(chains->program, "simrun_lay_out_design", &lay_out, err));
    return kernel_launch(measure, columns, arguments, LENGTH(arguments), err) &&
           kernel_launch(lay_out, entries, arguments, LENGTH(arguments) - 1, err);
}

// A chain's coefficients share the scale of its largest term in any row. That is harmless in the
// rows that have such a term, so it is a column of huge entries among zeros that endangers the
// rest.
static bool keeps_bits(const simrun_column *columns, size_t count, size_t rows) {
    double smallest = INFINITY, largest_sparse = 0;
    for (const simrun_column *column = columns; column < columns + count; column++) {
        if (column->coarse >
            MOST_COARSE * (double)rows + 1 + COARSE_PER_MIDDLING * column->middling)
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
    if (!chains->plan.uses_tensor_cores)
        return true;
    size_t count = chains->plan.forms.columns;
    simrun_column *columns;
    TRY(NEW(job->arena, columns, count, err));
    TRY(buffer_read(chains->tiles, columns_offset(job, &chains->plan), count * sizeof *columns,
                    columns, err));
    *is_exact = keeps_bits(columns, count, job->model.observations);
    return true;
}
