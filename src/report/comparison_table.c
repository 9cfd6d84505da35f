#include "report/comparison_table.h"

#include <math.h>

#include "base/numbers.h"

// The mean keeps the places of the error's first two digits.
static const char *compared_text(Arena *arena, const Compared *compared, Error *err) {
    double error = compared->error;
    if (isnan(compared->mean))
        return "-";
    if (!(error > 0) || isinf(error))
        return arena_printf(arena, err, "%.6g", compared->mean);
    int places = 1 - (int)floor(log10(error));
    int digits = places + (int)floor(log10(fmax(fabs(compared->mean), error))) + 1;
    if (places < -4 || places > 6 || digits > 8)
        return arena_printf(arena, err, "%.*g ± %.2g", digits > 8 ? 8 : digits, compared->mean,
                            error);
    places = places > 0 ? places : 0;
    return arena_printf(arena, err, "%.*f ± %.*f", places, compared->mean, places, error);
}

static void write_heading(const Comparison *comparison, const char **cell) {
    for (int k = 0; k < comparison->keys.rank; k++)
        *cell++ = comparison->keys.axes[k].key;
    *cell++ = "seeds";
    if (comparison->verdict)
        *cell++ = "converged";
    for (size_t i = 0; i < comparison->names.count; i++)
        *cell++ = comparison->names.items[i];
}

static bool write_row(Arena *arena, const Comparison *comparison, size_t setting, const char **cell,
                      Error *err) {
    static const char *const verdicts[] = {
        [NOT_JUDGED] = "-", [NOT_CONVERGED] = "NO", [CONVERGED] = "yes"};
    for (int k = 0; k < comparison->keys.rank; k++)
        TRY(*cell++ = value_text(arena, stack_value(&comparison->keys, setting, k), err));
    TRY(*cell++ = arena_printf(arena, err, "%zu", comparison->settings[setting].runs));
    if (comparison->verdict)
        *cell++ = verdicts[comparison->settings[setting].convergence];
    for (size_t i = 0; i < comparison->names.count; i++)
        TRY(*cell++ = compared_text(arena, compared_at(comparison, setting, i), err));
    return true;
}

static const char *footer_of(Arena *arena, const Comparison *comparison, Error *err) {
    return arena_printf(
        arena, err, "%s\n%s",
        comparison->layers_each > 1
            ? "Each figure is the mean of the seeds ± its standard error, from how they differ."
            : "Each figure is a mean ± its standard error.",
        comparison->has_more_names
            ? "There are more quantities; `simrun summary --fields` chooses among them.\n"
            : "");
}

bool comparison_table(Arena *arena, const Comparison *comparison, size_t most_settings,
                      TextTable *table, Error *err) {
    size_t keys = (size_t)comparison->keys.rank, settings = stack_layers(&comparison->keys);
    *table = (TextTable){1, keys + 1 + (comparison->verdict != NULL) + comparison->names.count,
                         .key_columns = keys};
    TRY(NEW(arena, table->cells, (1 + min_size(settings, most_settings)) * table->columns, err));
    write_heading(comparison, table->cells);
    for (size_t setting = 0; setting < settings && table->rows <= most_settings; setting++)
        if (comparison->settings[setting].runs > 0)
            TRY(write_row(arena, comparison, setting, table->cells + table->rows++ * table->columns,
                          err));
    return (table->footer = footer_of(arena, comparison, err));
}

static void print_row(const TextTable *table, const char **cells, const size_t *widths, FILE *out) {
    for (size_t column = 0; column < table->columns; column++) {
        int gap = (int)widths[column] - text_width(cells[column]);
        bool is_key = column < table->key_columns;
        fprintf(out, "%*s%s%*s%s", is_key ? 0 : gap, "", cells[column], is_key ? gap : 0, "",
                column + 1 < table->columns ? "  " : "\n");
    }
}

bool text_table_print(Arena *arena, const TextTable *table, FILE *out, Error *err) {
    size_t *widths;
    TRY(NEW(arena, widths, table->columns, err));
    for (size_t row = 0; row < table->rows; row++)
        for (size_t column = 0; column < table->columns; column++)
            widths[column] = max_size(
                widths[column], (size_t)text_width(table->cells[row * table->columns + column]));
    for (size_t row = 0; row < table->rows; row++)
        print_row(table, table->cells + row * table->columns, widths, out);
    fprintf(out, "\n%s", table->footer);
    return true;
}
