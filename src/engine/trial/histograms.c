#include "engine/trial/histograms.h"

#include <string.h>

#include "engine/trial/ranges.h"

static size_t cells_each(const Histograms *histograms) {
    return histograms->bins + 2;
}

static bool has_grid(const Histograms *histograms, size_t field) {
    const double *edges = histograms->edges + field * (histograms->bins + 1);
    return edges[0] == edges[histograms->bins];
}

bool histograms_plan(const Batch *batch, Histograms *histograms, Error *err) {
    const Config *config = &batch->job->config;
    *histograms = (Histograms){
        .batch = batch, .bins = config->trial.bins, .fields = batch->plan.outcome->fields.count};
    if (!histograms->bins && (config->trial.weight || config->histogram.count))
        return refuse(
            err, config_origin(config, "trial.bins"),
            "bins = 0 makes no histograms, so a weight or a [histogram] section has no use");
    return ranges_read(batch->job, &batch->plan, &histograms->edges, err);
}

// A grid follows from what it covers.
static void make_grids(Histograms *histograms) {
    const Batch *batch = histograms->batch;
    for (size_t field = 0; field < histograms->fields; field++) {
        bool is_whole = !scalar_is_real(batch->plan.outcome->fields.items[field].type);
        histograms->grids[field] = bin_grid_new(histograms->bins, batch->job->model.real, is_whole);
        bin_grid_cover(&histograms->grids[field], histograms->covered[field]);
    }
}

static bool open_totals(Histograms *histograms, Error *err) {
    size_t fields = histograms->fields;
    size_t cells = histograms->batch->plan.numbers * cells_each(histograms);
    TRY(totals_open(histograms->batch, "bins", fields * sizeof(Span) + cells * sizeof(double),
                    &histograms->totals, err));
    histograms->covered = histograms->totals.now;
    histograms->cells = (double *)(histograms->covered + fields);
    for (size_t field = 0; field < fields; field++)
        histograms->covered[field] = EMPTY_SPAN;
    TRY(NEW(histograms->batch->job->arena, histograms->grids, fields, err));
    make_grids(histograms);
    return true;
}

static bool send_edges(const Histograms *histograms, size_t count, Error *err) {
    Job *job = histograms->batch->job;
    size_t size = scalar_size(job->model.real);
    char *reals = arena_alloc(job->arena, count, size, err);
    TRY(reals);
    for (size_t k = 0; k < count; k++)
        scalar_store(job->model.real, reals + k * size, histograms->edges[k]);
    return buffer_write(histograms->edge_buffer, 0, count * size, reals, err);
}

bool histograms_open(Histograms *histograms, Error *err) {
    const Batch *batch = histograms->batch;
    Job *job = batch->job;
    if (!histograms->bins)
        return true;
    size_t edges = histograms->fields * (histograms->bins + 1), size = scalar_size(job->model.real);
    size_t grids = histograms->fields * (batch_room(batch) / batch->plan.block);
    size_t field_bytes = batch->plan.numbers * sizeof *batch->plan.field_of;
    const BufferRequest requests[] = {
        {&histograms->edge_buffer, (double)(edges * size), "the bins' edges"},
        {&histograms->grid_buffer, (double)(grids * 2 * size), "the bins' widths"},
        {&histograms->field_buffer, (double)field_bytes, "the histograms' fields"},
    };
    TRY(device_allocate(job->device, requests, LENGTH(requests),
                        config_origin(&job->config, "trial.bins"), err));
    histograms->blocks =
        (BlockResults){.width = cells_each(histograms), .group = batch->plan.histogram_group};
    TRY(block_results_open(batch, "simrun_fill_histograms", &histograms->blocks, err));
    TRY(NEW(job->arena, histograms->block_grids, grids, err));
    TRY(histograms->sent_grids = arena_alloc(job->arena, grids, 2 * size, err));
    TRY(NEW(job->arena, histograms->scratch, histograms->bins, err));
    return open_totals(histograms, err) && send_edges(histograms, edges, err) &&
           buffer_write(histograms->field_buffer, 0, field_bytes, batch->plan.field_of, err);
}

bool histograms_declare(Histograms *histograms, Error *err) {
    Job *job = histograms->batch->job;
    const Layout *outcome = histograms->batch->plan.outcome;
    if (!histograms->bins)
        return true;
    Axis bin = {.name = "histogram_bin", .length = histograms->bins};
    TRY(datasets_declare(histograms->batch, "histogram", "", &bin, &histograms->inside_sets, err));
    TRY(datasets_declare(histograms->batch, "histogram", "_underflow", NULL,
                         &histograms->below_sets, err));
    TRY(datasets_declare(histograms->batch, "histogram", "_overflow", NULL, &histograms->above_sets,
                         err));
    TRY(NEW(job->arena, histograms->edge_sets, outcome->fields.count, err));
    for (size_t i = 0; i < outcome->fields.count; i++) {
        const Field *field = &outcome->fields.items[i];
        Field edges = {.name = arena_printf(job->arena, err, "%s_edges", field->name),
                       .type = SCALAR_DOUBLE,
                       .rank = 1,
                       .axes = {{.name = "histogram_edge", .length = histograms->bins + 1}},
                       .origin = field->origin};
        TRY(edges.name &&
            result_add(job->result, "histogram", NULL, &edges, &histograms->edge_sets[i], err));
    }
    return true;
}

// Gives each block of the batch the grids that cover it and all before it. Returns whether the
// device has others: they seldom change once a run is under way.
static bool widen_grids(Histograms *histograms, const Estimates *estimates) {
    const Batch *batch = histograms->batch;
    const BinGrid *before = histograms->grids;
    bool has_changed = false;
    for (size_t block = 0; block < batch_blocks(batch); block++) {
        BinGrid *grids = histograms->block_grids + block * histograms->fields;
        for (size_t field = 0, number = 0; field < histograms->fields; field++) {
            BinGrid grid = before[field];
            Span span = EMPTY_SPAN;
            for (size_t k = 0; k < batch->plan.outcome->fields.items[field].count; k++)
                span = span_union(span, estimates_block_span(estimates, block, number++));
            if (has_grid(histograms, field))
                bin_grid_cover(&grid, span);
            has_changed |= !grids[field].bins || !bin_grids_match(&grid, &grids[field]);
            grids[field] = grid;
        }
        before = grids;
    }
    return has_changed;
}

static bool send_grids(Histograms *histograms, Error *err) {
    ScalarType real = histograms->batch->job->model.real;
    size_t count = batch_blocks(histograms->batch) * histograms->fields, size = scalar_size(real);
    char *reals = histograms->sent_grids;
    for (size_t i = 0; i < count; i++) {
        const BinGrid *grid = &histograms->block_grids[i];
        scalar_store(real, reals + 2 * i * size, ldexp(1, -grid->exponent));
        scalar_store(real, reals + (2 * i + 1) * size, grid->first);
    }
    return buffer_write(histograms->grid_buffer, 0, 2 * count * size, reals, err);
}

static void add_block(Histograms *histograms, size_t block) {
    const Batch *batch = histograms->batch;
    const BinGrid *grids = histograms->block_grids + block * histograms->fields;
    size_t each = cells_each(histograms), count = batch->plan.numbers * each;
    totals_begin_block(&histograms->totals, block);
    for (size_t number = 0; number < batch->plan.numbers; number++) {
        size_t field = batch->plan.field_of[number];
        if (!bin_grids_match(&histograms->grids[field], &grids[field]))
            bin_grid_move(&histograms->grids[field], &grids[field],
                          histograms->cells + number * each + 1, histograms->scratch);
    }
    for (size_t field = 0; field < histograms->fields; field++) {
        histograms->grids[field] = grids[field];
        histograms->covered[field] = grids[field].covered;
    }
    block_results_add(batch, &histograms->blocks, block * count, count, histograms->cells);
}

bool histograms_add(Histograms *histograms, const Estimates *estimates, Error *err) {
    const Batch *batch = histograms->batch;
    BlockResults *blocks = &histograms->blocks;
    if (!histograms->bins || histograms->totals.trials != batch->first)
        return true;
    TRY(!widen_grids(histograms, estimates) || send_grids(histograms, err));
    uint32_t first_block = (uint32_t)(batch->share.first / batch->plan.block);
    const Argument arguments[] = {
        BUFFER_ARGUMENT(histograms->edge_buffer), BUFFER_ARGUMENT(histograms->grid_buffer),
        VALUE_ARGUMENT(first_block), BUFFER_ARGUMENT(histograms->field_buffer),
        BUFFER_ARGUMENT(blocks->buffer)};
    TRY(block_results_make(batch, blocks, arguments, LENGTH(arguments), err));
    for (size_t block = 0; block < batch_blocks(batch); block++)
        add_block(histograms, block);
    return true;
}

// Writes the cells of every number from `first` on, as many as the datasets are wide.
static bool write_cells(const Histograms *histograms, const Datasets *datasets, size_t first,
                        Error *err) {
    size_t numbers = histograms->batch->plan.numbers, width = datasets->width;
    double *values;
    TRY(NEW(histograms->batch->job->arena, values, numbers * width, err));
    for (size_t number = 0; number < numbers; number++)
        memcpy(values + number * width, histograms->cells + number * cells_each(histograms) + first,
               width * sizeof *values);
    return datasets_write(datasets, values, err);
}

bool histograms_write(Histograms *histograms, Error *err) {
    size_t bins = histograms->bins;
    if (!bins)
        return true;
    for (size_t field = 0; field < histograms->fields; field++) {
        double *edges = histograms->edges + field * (bins + 1);
        if (has_grid(histograms, field))
            bin_grid_edges(&histograms->grids[field], edges);
        TRY(result_write(histograms->edge_sets[field], 0, 1, edges, err));
    }
    return write_cells(histograms, &histograms->below_sets, 0, err) &&
           write_cells(histograms, &histograms->inside_sets, 1, err) &&
           write_cells(histograms, &histograms->above_sets, bins + 1, err);
}

bool histograms_keep(Histograms *histograms, bool is_final, Snapshot *snapshot, Error *err) {
    if (!histograms->bins)
        return true;
    TRY(totals_keep(&histograms->totals, is_final, snapshot, err));
    make_grids(histograms);
    return true;
}
