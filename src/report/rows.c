#include "report/rows.h"

#include <math.h>

#include "base/numbers.h"
#include "base/parallel.h"

static const char *const column_names[COLUMNS] = {
    [COLUMN_MEAN] = "mean",
    [COLUMN_SD] = "sd",
    [COLUMN_Q5] = "q5",
    [COLUMN_Q50] = "q50",
    [COLUMN_Q95] = "q95",
    [COLUMN_MCSE_MEAN] = "mcse_mean",
    [COLUMN_ESS_BULK] = "ess_bulk",
    [COLUMN_ESS_TAIL] = "ess_tail",
    [COLUMN_RHAT] = "rhat",
    [COLUMN_NESTED_RHAT] = "nested_rhat",
};

static void fill_row(const Quantity *quantity, RunShape shape, double *values) {
    const RankFigures *figures = &quantity->figures;
    Spread present = quantity->present;
    bool is_partial = quantity->missing && present.count > 1 && isfinite(present.squares);
    double sd = is_partial ? sqrt(spread_variance(present)) : moments_sd(&quantity->moments, shape);
    values[COLUMN_MEAN] = is_partial ? present.mean : moments_mean(&quantity->moments);
    values[COLUMN_SD] = sd;
    values[COLUMN_Q5] = figures->q5;
    values[COLUMN_Q50] = figures->q50;
    values[COLUMN_Q95] = figures->q95;
    values[COLUMN_MCSE_MEAN] = sd / sqrt(figures->ess_mean);
    values[COLUMN_ESS_BULK] = figures->ess_bulk;
    values[COLUMN_ESS_TAIL] = figures->ess_tail;
    values[COLUMN_RHAT] = figures->rhat;
    values[COLUMN_NESTED_RHAT] = nested_rhat(&quantity->moments, shape);
}

// Gives their sum too.
static size_t count_field_rows(const Analysis *analysis, size_t *field_rows) {
    size_t all = 0;
    for (size_t i = 0, field = 0; i < analysis->quantity_count; i++) {
        const Quantity *quantity = &analysis->quantities[i];
        field += i > 0 && quantity->index == 0;
        field_rows[field] += !quantity->is_fixed;
        all += !quantity->is_fixed;
    }
    return all;
}

static bool choose_rows(Arena *arena, size_t max_rows, Digest *digest, Error *err) {
    const Analysis *analysis = digest->analysis;
    Sheet *sheet = &digest->sheet;
    size_t *field_rows;
    double *values;
    TRY(NEW(arena, field_rows, analysis->fields.count, err));
    size_t count = digest->all_rows = count_field_rows(analysis, field_rows);
    size_t room = max_rows ? min_size(max_rows, count) : count;
    *sheet = (Sheet){.column_names = column_names, .columns = COLUMNS};
    TRY(NEW(arena, sheet->rows, room, err) && NEW(arena, values, room * COLUMNS, err));
    size_t per_field =
        room < count ? rows_per_field(field_rows, analysis->fields.count, room) : count;
    for (size_t i = 0, taken = 0; i < analysis->quantity_count && sheet->row_count < room; i++) {
        const Quantity *quantity = &analysis->quantities[i];
        taken = quantity->index ? taken : 0;
        if (quantity->is_fixed || taken++ >= per_field)
            continue;
        const char *name = quantity_name(arena, quantity, err);
        TRY(name);
        fill_row(quantity, analysis->shape, values);
        sheet->rows[sheet->row_count++] = (Row){name, values};
        values += COLUMNS;
    }
    return true;
}

static json_t *missing_json(Arena *arena, const Analysis *analysis, Error *err) {
    json_t *counts = json_object();
    for (size_t i = 0; counts && i < analysis->quantity_count; i++) {
        const Quantity *quantity = &analysis->quantities[i];
        if (quantity->missing && json_object_set_new(counts, quantity_name(arena, quantity, err),
                                                     json_integer((json_int_t)quantity->missing))) {
            json_decref(counts);
            return NULL;
        }
    }
    return counts;
}

json_t *draws_head(Arena *arena, const Digest *digest, json_t *run, Error *err) {
    json_t *converged = digest->convergence == NOT_JUDGED
                            ? json_null()
                            : json_boolean(digest->convergence == CONVERGED);
    return json_pack("{so ss so so sn}", "converged", converged, "verdict", digest->verdict, "run",
                     run, "missing", missing_json(arena, digest->analysis, err), "subset");
}

bool digest_draws(Arena *arena, Reader *reader, size_t max_rows, Digest *digest, Error *err) {
    Analysis *analysis;
    Diagnosis diagnosis;
    TRY(NEW(arena, analysis, 1, err) && analysis_open(arena, reader, analysis, err));
    if (analysis->quantity_count == 0)
        return refuse(err, (Origin){.file = reader_path(reader)},
                      "there are no draws in /posterior");
    TRY(analysis_measure(analysis, available_threads(), digest->known, err));
    TRY(diagnose(arena, analysis, &diagnosis, err));
    digest->analysis = analysis;
    digest->verdict = diagnosis.verdict;
    digest->convergence = diagnosis.convergence;
    digest->warnings = diagnosis.warnings;
    TRY(choose_rows(arena, max_rows, digest, err));
    describe_draws(digest);
    return true;
}
