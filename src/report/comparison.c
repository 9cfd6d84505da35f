#include "report/comparison.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "report/selection.h"
#include "stats/spread.h"

enum { MOST_WARNINGS = 10 };

typedef struct {
    Arena *arena;
    const char *path, *fields;
    Comparison *comparison;
    size_t layers, layer;
    Spread *spreads; // [most_names], of the seeds of the setting at hand
    size_t warnings; // of all layers so far
} Comparer;

static bool copy_keys(Arena *arena, const Stack *stack, Comparison *comparison, Error *err) {
    const StackedAxis *last = &stack->axes[stack->rank - 1];
    bool has_seeds = stack->rank > 1 && strcmp(last->key, "run.seed") == 0;
    comparison->layers_each = has_seeds ? last->length : 1;
    comparison->keys.rank = stack->rank - has_seeds;
    for (int k = 0; k < comparison->keys.rank; k++)
        comparison->keys.axes[k] = stack->axes[k];
    size_t settings = stack_layers(&comparison->keys);
    TRY(NEW(arena, comparison->settings, settings, err) &&
        NEW(arena, comparison->values, settings * comparison->most_names, err));
    for (size_t i = 0; i < settings * comparison->most_names; i++)
        comparison->values[i] = (Compared){NAN, NAN, NAN, NAN};
    return true;
}

// `place` is most_names if there is no room for another.
static bool place_name(const Comparer *self, const char *name, size_t *place, Error *err) {
    Comparison *comparison = self->comparison;
    for (*place = 0; *place < comparison->names.count; ++*place)
        if (strcmp(comparison->names.items[*place], name) == 0)
            return true;
    comparison->has_more_names |= *place == comparison->most_names;
    return *place == comparison->most_names ||
           ((name = arena_printf(self->arena, err, "%s", name)) &&
            LIST_PUSH(self->arena, &comparison->names, name, err));
}

static double cell_named(const Sheet *sheet, const Row *row, const char *names) {
    for (size_t column = 0; column < sheet->columns; column++)
        if (word_among(sheet->column_names[column], names))
            return row->values[column];
    return NAN;
}

static void widen(Compared *compared, double value) {
    compared->lowest = fmin(compared->lowest, value);
    compared->highest = fmax(compared->highest, value);
}

static void add_seed(Compared *compared, Spread *spread, double value, double error) {
    if (!isfinite(value))
        return;
    if (spread->count > 0) {
        widen(compared, compared->mean);
        widen(compared, value);
    }
    spread_add(spread, value);
    compared->mean = spread->mean;
    compared->error = spread->count > 1 ? sqrt(spread_variance(*spread) / spread->count) : error;
}

static bool take_estimates(Comparer *self, const Sheet *sheet, size_t setting, Error *err) {
    Comparison *comparison = self->comparison;
    if (comparison->settings[setting].runs == 0)
        memset(self->spreads, 0, comparison->most_names * sizeof *self->spreads);
    for (const Row *row = sheet->rows; row < sheet->rows + sheet->row_count; row++) {
        size_t name;
        TRY(place_name(self, row->name, &name, err));
        if (name < comparison->most_names)
            add_seed(compared_at(comparison, setting, name), &self->spreads[name],
                     cell_named(sheet, row, "mean"),
                     cell_named(sheet, row, "standard_error mcse_mean"));
    }
    return true;
}

// The array's first axis is the seed.
static bool take_run_means(const Comparer *self, Arena *scratch, const StoredArray *stored,
                           size_t setting, Error *err) {
    const Comparison *comparison = self->comparison;
    size_t seeds = stored->field.axes[0].length;
    Field own = field_without_first_axis(&stored->field);
    double *means;
    TRY(reader_read_all(stored, &means, err));
    for (size_t i = 0; i < own.count; i++) {
        const char *name = field_element_name(scratch, &own, i, err);
        TRY(name);
        size_t place = 0, count = 0;
        while (place < comparison->names.count && strcmp(comparison->names.items[place], name) != 0)
            place++;
        for (size_t seed = 0; seed < seeds; seed++)
            count += isfinite(means[seed * own.count + i]) != 0;
        for (size_t seed = 0; count > 1 && place < comparison->names.count && seed < seeds; seed++)
            widen(compared_at(comparison, setting, place), means[seed * own.count + i]);
    }
    return true;
}

static bool take_runs(const Comparer *self, Arena *scratch, Reader *reader, size_t setting,
                      Error *err) {
    StoredArrayList arrays;
    uint64_t runs = 0;
    TRY(reader_list_arrays(reader, MEAN_OF_RUN, 0, &arrays, err));
    for (const StoredArray *stored = arrays.items; stored != LIST_END(arrays); stored++)
        TRY(stored->field.rank == 0 || take_run_means(self, scratch, stored, setting, err));
    TRY(reader_get_count(reader, "merged_runs", &runs, err));
    runs /= self->layers;
    TRY(reader_get_count(reader, LAYER_RUNS, &runs, err));
    self->comparison->settings[setting].runs += max_size(runs, 1);
    return true;
}

static bool take_warnings(Comparer *self, Arena *scratch, Reader *reader, const Digest *digest,
                          Error *err) {
    const char *name = stack_layer_name(scratch, reader_stack(reader), self->layer, err);
    TRY(name);
    for (size_t i = 0; i < digest->warnings.count; i++) {
        if (self->warnings++ >= MOST_WARNINGS)
            continue;
        const char *warning =
            arena_printf(self->arena, err, "%s: %s", name, digest->warnings.items[i]);
        TRY(warning && LIST_PUSH(self->arena, &self->comparison->warnings, warning, err));
    }
    return true;
}

static bool take_layer(Comparer *self, Arena *scratch, Reader *reader, Digest *digest, Error *err) {
    Comparison *comparison = self->comparison;
    TRY(reader_select_filled(reader, &self->layer, err));
    if (self->layer == self->layers)
        return true;
    size_t setting = self->layer / comparison->layers_each;
    TRY(digest_result(scratch, reader, self->fields ? 0 : comparison->most_names, NULL, digest,
                      err));
    Sheet sheet = digest->estimates.rows ? digest->estimates : digest->sheet;
    comparison->has_more_names |= !digest->estimates.rows && digest->all_rows > sheet.row_count;
    comparison->settings[setting].convergence = digest->convergence;
    TRY(!self->fields || select_rows(scratch, self->fields, &sheet, err));
    return take_estimates(self, &sheet, setting, err) &&
           take_runs(self, scratch, reader, setting, err) &&
           take_warnings(self, scratch, reader, digest, err);
}

// Each layer opens the file afresh, so that memory does not grow with their number.
static bool take_layers(Comparer *self, Error *err) {
    for (; self->layer < self->layers; self->layer++) {
        Arena scratch = {0};
        Reader *reader = NULL;
        Digest digest = {0};
        bool is_taken = reader_open(&scratch, self->path, &reader, err) &&
                        take_layer(self, &scratch, reader, &digest, err);
        digest_close(&digest);
        reader_close(reader);
        arena_free(&scratch);
        TRY(is_taken);
    }
    if (self->warnings <= MOST_WARNINGS)
        return true;
    const char *rest =
        arena_printf(self->arena, err, "and %zu more; `simrun summary --each` gives them all",
                     self->warnings - MOST_WARNINGS);
    return rest && LIST_PUSH(self->arena, &self->comparison->warnings, rest, err);
}

static bool give_verdict(Arena *arena, Comparison *comparison, Error *err) {
    size_t counts[CONVERGED + 1] = {0};
    for (size_t i = 0; i < stack_layers(&comparison->keys); i++)
        counts[comparison->settings[i].convergence] += comparison->settings[i].runs > 0;
    size_t judged = counts[CONVERGED] + counts[NOT_CONVERGED];
    comparison->has_failed = counts[NOT_CONVERGED] > 0;
    if (judged == 0)
        return true;
    comparison->verdict = comparison->has_failed
                              ? arena_printf(arena, err, "Not converged under %zu of %zu settings.",
                                             counts[NOT_CONVERGED], judged)
                              : arena_printf(arena, err, "Converged under %zu of %zu settings.",
                                             judged, judged + counts[NOT_JUDGED]);
    return comparison->verdict != NULL;
}

static bool read_stack(Comparer *self, Reader *reader, Error *err) {
    uint64_t missing;
    const char *warning;
    self->layers = stack_layers(reader_stack(reader));
    return copy_keys(self->arena, reader_stack(reader), self->comparison, err) &&
           find_missing_tasks(self->arena, reader, &missing, &warning, err) &&
           (!warning || LIST_PUSH(self->arena, &self->comparison->warnings, warning, err));
}

bool compare_settings(Arena *arena, const char *path, const char *fields, size_t most_names,
                      Comparison *comparison, Error *err) {
    *comparison = (Comparison){.most_names = most_names};
    Comparer self = {arena, path, fields, .comparison = comparison};
    Reader *reader = NULL;
    bool is_read = reader_open(arena, path, &reader, err) && read_stack(&self, reader, err);
    reader_close(reader);
    return is_read && NEW(arena, self.spreads, most_names, err) && take_layers(&self, err) &&
           give_verdict(arena, comparison, err);
}
