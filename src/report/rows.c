#include "report/rows.h"

#include <math.h>

#include "base/numbers.h"

const char *const column_names[COLUMNS] = {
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

static Row make_row(const char *name, const Quantity *quantity, RunShape shape) {
    const RankFigures *figures = &quantity->figures;
    double sd = moments_sd(&quantity->moments, shape);
    return (Row){name,
                 {
                     [COLUMN_MEAN] = moments_mean(&quantity->moments),
                     [COLUMN_SD] = sd,
                     [COLUMN_Q5] = figures->q5,
                     [COLUMN_Q50] = figures->q50,
                     [COLUMN_Q95] = figures->q95,
                     [COLUMN_MCSE_MEAN] = sd / sqrt(figures->ess_mean),
                     [COLUMN_ESS_BULK] = figures->ess_bulk,
                     [COLUMN_ESS_TAIL] = figures->ess_tail,
                     [COLUMN_RHAT] = figures->rhat,
                     [COLUMN_NESTED_RHAT] = nested_rhat(&quantity->moments, shape),
                 }};
}

// The most rows that every field can have, and at least 1.
static size_t rows_per_field(const StoredDrawsList *fields, size_t max_rows) {
    for (size_t limit = 2;; limit++) {
        size_t rows = 0;
        for (size_t i = 0; i < fields->count; i++)
            rows += min_size(fields->items[i].field.count, limit);
        if (rows > max_rows)
            return limit - 1;
    }
}

bool choose_rows(Arena *arena, size_t max_rows, Summary *summary, Error *err) {
    const Analysis *analysis = summary->analysis;
    size_t count = analysis->quantity_count, room = max_rows ? min_size(max_rows, count) : count;
    size_t per_field = room < count ? rows_per_field(&analysis->fields, room) : count;
    TRY(NEW(arena, summary->rows, room, err));
    for (size_t i = 0; i < count && summary->row_count < room; i++) {
        const Quantity *quantity = &analysis->quantities[i];
        if (quantity->index >= per_field)
            continue;
        const char *name = quantity_name(arena, quantity, err);
        TRY(name);
        summary->rows[summary->row_count++] = make_row(name, quantity, analysis->shape);
    }
    return true;
}
