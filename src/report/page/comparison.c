// A sweep's settings side by side: their table, their figures and, for evolution, their progress.
#include <math.h>

#include "base/numbers.h"
#include "report/comparison_table.h"
#include "report/page/plots.h"

enum {
    MOST_SETTINGS = 2000,
    MOST_QUANTITIES = 24,
    QUANTITY_BYTES = 4 * NUMBER_BYTES + 40, // of one setting, with its cell of the table
    MOST_CURVES = 24,
    CURVE_POINTS = 100,
    MOST_GENOMES = 1 << 20, // of a generation that are read
};

static void write_keys(const Stack *keys, Page *page) {
    page_open(page, "keys", '[');
    for (const StackedAxis *axis = keys->axes; axis < keys->axes + keys->rank; axis++) {
        page_open(page, NULL, '{');
        page_text(page, "name", axis->key, NAME_BYTES);
        page_number(page, "is_number", axis->values[0].type != VALUE_TEXT);
        page_close(page, '}');
    }
    page_close(page, ']');
}

// Returns the rows of settings that had room.
static size_t write_table(const TextTable *table, Page *page) {
    size_t end = page->text.length + page_room(page) / 2, row = 0;
    page_open(page, "table", '[');
    for (; row < table->rows && (row < 2 || page->text.length < end); row++) {
        page_open(page, NULL, '[');
        for (size_t column = 0; column < table->columns; column++)
            page_text(page, NULL, table->cells[row * table->columns + column], NAME_BYTES);
        page_close(page, ']');
    }
    page_close(page, ']');
    return row - 1;
}

// For each row of the table: the mean, its error, and the lowest and highest seed.
static void write_quantity(const Comparison *comparison, size_t name, size_t rows, Page *page) {
    page_open(page, NULL, '{');
    page_text(page, "name", comparison->names.items[name], NAME_BYTES);
    page_open(page, "values", '[');
    for (size_t setting = 0; rows > 0; setting++) {
        const Compared *one = compared_at(comparison, setting, name);
        if (comparison->settings[setting].runs == 0)
            continue;
        page_numbers(page, NULL, (double[]){one->mean, one->error, one->lowest, one->highest}, 4);
        rows--;
    }
    page_close(page, ']');
    page_close(page, '}');
}

// The best of a generation, over the seeds.
typedef struct {
    size_t points;
    double generations[CURVE_POINTS], counts[CURVE_POINTS];
    double means[CURVE_POINTS], lowest[CURVE_POINTS], highest[CURVE_POINTS];
} Curve;

static bool add_to_curve(Arena *scratch, const StoredArray *fitness, Curve *curve, Error *err) {
    size_t width = min_size(fitness->field.count, MOST_GENOMES), all = fitness->leading[0];
    double *scores;
    TRY(NEW(scratch, scores, width, err));
    curve->points = min_size(all, CURVE_POINTS);
    for (size_t i = 0; i < curve->points; i++) {
        size_t generation = spaced_index(i, curve->points, all);
        double best = NAN;
        TRY(reader_read_within(fitness, (size_t[]){generation, 0}, 1, width, scores, err));
        for (size_t k = 0; k < width; k++)
            best = isfinite(scores[k]) ? fmax(best, scores[k]) : best;
        curve->generations[i] = (double)generation;
        if (isnan(best))
            continue;
        curve->counts[i]++;
        curve->means[i] = curve->counts[i] > 1
                              ? curve->means[i] + (best - curve->means[i]) / curve->counts[i]
                              : best;
        curve->lowest[i] = fmin(curve->lowest[i], best);
        curve->highest[i] = fmax(curve->highest[i], best);
    }
    return true;
}

static bool add_layer(const char *path, size_t layer, Curve *curve, Error *err) {
    Arena scratch = {0};
    Reader *reader = NULL;
    StoredArrayList arrays = {0};
    size_t filled = layer;
    bool ok = reader_open(&scratch, path, &reader, err) &&
              reader_select_filled(reader, &filled, err) &&
              (filled != layer || reader_list_arrays(reader, "evolution", 1, &arrays, err));
    const StoredArray *fitness = stored_array_named(&arrays, "fitness");
    ok =
        ok && (!fitness || fitness->field.rank != 1 || add_to_curve(&scratch, fitness, curve, err));
    reader_close(reader);
    arena_free(&scratch);
    return ok;
}

static bool write_curve(const char *path, const Comparison *comparison, size_t setting, Page *page,
                        Error *err) {
    Curve curve = {0};
    for (size_t i = 0; i < CURVE_POINTS; i++)
        curve.means[i] = curve.lowest[i] = curve.highest[i] = NAN;
    for (size_t seed = 0; seed < comparison->layers_each; seed++)
        TRY(add_layer(path, setting * comparison->layers_each + seed, &curve, err));
    page_open(page, NULL, '{');
    page_numbers(page, "generations", curve.generations, curve.points);
    page_numbers(page, "means", curve.means, curve.points);
    page_numbers(page, "lowest", curve.lowest, curve.points);
    page_numbers(page, "highest", curve.highest, curve.points);
    page_close(page, '}');
    return true;
}

static void write_words(const Comparison *comparison, const TextTable *table, Page *page) {
    if (comparison->verdict)
        page_text(page, "verdict", comparison->verdict, SENTENCE_BYTES);
    page_number(page, "has_failed", comparison->has_failed);
    page_text(page, "footer", table->footer, SENTENCE_BYTES);
    page_open(page, "warnings", '[');
    for (size_t i = 0; i < comparison->warnings.count; i++)
        page_text(page, NULL, comparison->warnings.items[i], SENTENCE_BYTES);
    page_close(page, ']');
}

static bool write_settings(const char *path, const Comparison *comparison, const TextTable *table,
                           Page *page, Error *err) {
    size_t rows = write_table(table, page), all = 0;
    page_open(page, "quantities", '[');
    for (size_t name = 0; name < comparison->names.count; name++)
        write_quantity(comparison, name, rows, page);
    page_close(page, ']');
    page_open(page, "curves", '[');
    for (size_t setting = 0; setting < stack_layers(&comparison->keys); setting++)
        if (comparison->settings[setting].runs > 0 && all++ < min_size(rows, MOST_CURVES))
            TRY(write_curve(path, comparison, setting, page, err));
    page_close(page, ']');
    page_number(page, "all_settings", (double)all);
    return true;
}

static bool write_comparison(Arena *arena, Reader *reader, Page *page, Error *err) {
    const Stack *stack = reader_stack(reader);
    size_t shown = min_size(stack_layers(stack), MOST_SETTINGS);
    size_t quantities =
        clamp_size(page_room(page) / 2 / QUANTITY_BYTES / shown, 1, MOST_QUANTITIES);
    Comparison comparison;
    TextTable table;
    TRY(compare_settings(arena, reader_path(reader), NULL, quantities, &comparison, err) &&
        comparison_table(arena, &comparison, MOST_SETTINGS, &table, err));
    page_open(page, "comparison", '{');
    write_keys(&comparison.keys, page);
    write_words(&comparison, &table, page);
    TRY(write_settings(reader_path(reader), &comparison, &table, page, err));
    page_close(page, '}');
    return true;
}

bool plot_comparison(Reader *reader, Page *page, Error *err) {
    Arena scratch = {0};
    bool is_written = write_comparison(&scratch, reader, page, err);
    arena_free(&scratch);
    return is_written;
}
