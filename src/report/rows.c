#include "report/rows.h"

#include <math.h>

#include "base/numbers.h"
#include "diagnostics/parallel.h"
#include "report/warnings.h"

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
    double sd = moments_sd(&quantity->moments, shape);
    values[COLUMN_MEAN] = moments_mean(&quantity->moments);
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

static bool choose_rows(Arena *arena, const Analysis *analysis, size_t max_rows, Sheet *sheet,
                        Error *err) {
    size_t count = analysis->quantity_count, room = max_rows ? min_size(max_rows, count) : count;
    *sheet = (Sheet){.column_names = column_names, .columns = COLUMNS};
    size_t *field_rows;
    double *values;
    TRY(NEW(arena, field_rows, analysis->fields.count, err));
    TRY(NEW(arena, sheet->rows, room, err) && NEW(arena, values, room * COLUMNS, err));
    for (size_t i = 0; i < analysis->fields.count; i++)
        field_rows[i] = analysis->fields.items[i].field.count;
    size_t per_field =
        room < count ? rows_per_field(field_rows, analysis->fields.count, room) : count;
    for (size_t i = 0; i < count && sheet->row_count < room; i++) {
        const Quantity *quantity = &analysis->quantities[i];
        if (quantity->index >= per_field)
            continue;
        const char *name = quantity_name(arena, quantity, err);
        TRY(name);
        fill_row(quantity, analysis->shape, values);
        sheet->rows[sheet->row_count++] = (Row){name, values};
        values += COLUMNS;
    }
    return true;
}

bool digest_draws(Arena *arena, Reader *reader, size_t max_rows, bool is_search, Digest *digest,
                  Error *err) {
    Analysis *analysis;
    TRY(NEW(arena, analysis, 1, err));
    TRY(analysis_open(arena, reader, analysis, err));
    TRY(analysis_measure(analysis, available_threads(), NULL, err));
    analysis->is_search = is_search;
    digest->analysis = analysis;
    digest->all_rows = analysis->quantity_count;
    TRY(find_warnings(arena, analysis, &digest->warnings, err));
    TRY(choose_rows(arena, analysis, max_rows, &digest->sheet, err));
    describe_draws(digest);
    return true;
}
