// Observed values against their predictions.
#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "report/page/distribution.h"
#include "report/page/plots.h"
#include "report/page/spacing.h"

enum {
    MOST_FIELDS = 4,
    MOST_VALUES = 400,
    MOST_DRAWS = 400,
    FEWEST_DRAWS = 40,
    MOST_READ = 20000000, // numbers
    REPLICATES = 20,
    FIELD_BYTES = (4 + REPLICATES) * MOST_VALUES * CODE_BYTES + 3000,
};

typedef struct {
    const StoredDraws *predicted;
    size_t count, draws;
    size_t places[MOST_VALUES]; // in the field
    double observed[MOST_VALUES];
    double *values; // [draw][count]
} Comparison;

// The one of the same name, or else one such as y_rep for y.
static const StoredDraws *prediction_of(const StoredDrawsList *all, const Field *observed) {
    const StoredDraws *found = NULL;
    size_t length = strlen(observed->name);
    for (const StoredDraws *one = all->items; one != LIST_END(*all); one++) {
        const char *name = one->field.name;
        if (one->field.count == observed->count && strncmp(name, observed->name, length) == 0 &&
            (name[length] == '\0' || (!found && name[length] == '_')))
            found = one;
    }
    return found;
}

static bool choose_values(const StoredArray *observed, Comparison *self, Error *err) {
    double *all;
    size_t present = 0;
    TRY(reader_read_all(observed, &all, err));
    for (size_t i = 0; i < observed->field.count; i++)
        present += isfinite(all[i]) && all[i] != observed->fill;
    size_t wanted = min_size(present, MOST_VALUES);
    for (size_t i = 0, seen = 0; self->count < wanted; i++) {
        if (!isfinite(all[i]) || all[i] == observed->fill ||
            seen++ < spaced_index(self->count, wanted, present))
            continue;
        self->places[self->count] = i;
        self->observed[self->count++] = all[i];
    }
    return true;
}

static bool read_predictions(Arena *arena, Comparison *self, Error *err) {
    const StoredDraws *stored = self->predicted;
    size_t all = stored->chains * stored->draws;
    double *draw;
    self->draws =
        min_size(clamp_size(MOST_READ / stored->field.count, FEWEST_DRAWS, MOST_DRAWS), all);
    TRY(NEW(arena, draw, stored->field.count, err) &&
        NEW(arena, self->values, self->draws * self->count, err));
    for (size_t i = 0; i < self->draws; i++) {
        size_t number = spaced_index(i, self->draws, all);
        TRY(reader_read_draws(
            stored, (DrawRange){number % stored->chains, 1, 1, number / stored->chains, 1},
            SCALAR_DOUBLE, draw, err));
        for (size_t k = 0; k < self->count; k++)
            self->values[i * self->count + k] =
                draw[self->places[k]] == stored->array->fill ? NAN : draw[self->places[k]];
    }
    return true;
}

static bool write_comparison(Arena *arena, const Field *observed, const Comparison *self,
                             Page *page, Error *err) {
    static const double levels[] = {0.05, 0.5, 0.95};
    double quantiles[LENGTH(levels) * MOST_VALUES];
    Sorter sorter;
    TRY(sorter_create(arena, self->draws, &sorter, err));
    for (size_t k = 0; k < self->count; k++) {
        Sorted sorted = sort_finite(&sorter, self->values + k, self->draws, self->count);
        for (size_t i = 0; i < LENGTH(levels); i++)
            quantiles[i * self->count + k] = quantile_or_nan(sorted, levels[i]);
    }
    page_open(page, NULL, '{');
    page_text(page, "name", observed->name, NAME_BYTES);
    page_number(page, "all", (double)observed->count);
    page_series(page, "observed", self->observed, self->count);
    page_series(page, "quantiles", quantiles, LENGTH(levels) * self->count);
    page_series(page, "replicates", self->values, min_size(self->draws, REPLICATES) * self->count);
    page_close(page, '}');
    return true;
}

bool plot_posterior(Arena *arena, Reader *reader, const Digest *digest, Page *page, Error *err) {
    if (digest->calibration) {
        plot_ranks(digest->calibration, page);
        return true;
    }
    StoredArrayList observed;
    StoredDrawsList predicted;
    TRY(reader_list_arrays(reader, "observed_data", 0, &observed, err) &&
        reader_list_draws(reader, "posterior_predictive", &predicted, err));
    TRY(predicted.count || reader_list_draws(reader, "predictions", &predicted, err));
    page_open(page, "predictive", '[');
    for (size_t i = 0, shown = 0;
         i < observed.count && shown < MOST_FIELDS && page_room(page) > 2 * FIELD_BYTES; i++) {
        const Field *field = &observed.items[i].field;
        Comparison comparison = {.predicted = prediction_of(&predicted, field)};
        TRY(!comparison.predicted || choose_values(&observed.items[i], &comparison, err));
        shown += comparison.count > 0;
        TRY(!comparison.count || (read_predictions(arena, &comparison, err) &&
                                  write_comparison(arena, field, &comparison, page, err)));
    }
    page_close(page, ']');
    return plot_draws(arena, reader, digest, page, err);
}
