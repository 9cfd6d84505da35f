// The histogram and the convergence of each number of Outcome.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "report/page/plots.h"
#include "report/trial_weight.h"

enum { MOST_NUMBERS = 96, MOST_RUNNING_POINTS = 64, MOST_BINS = 4000 };

enum { MEAN, ERROR, RUNNING_MEAN, RUNNING_ERROR, HISTOGRAM, GROUPS };

static const char *const group_names[GROUPS] = {"mean", "standard_error", "running_mean",
                                                "running_standard_error", "histogram"};

typedef struct {
    Arena *arena;
    Page *page;
    StoredArrayList groups[GROUPS];
    double trials;
    const char *importance, *weight; // the fields of those names in [trial], or NULL
    Error *err;
} TrialPlots;

// One number of a field.
typedef struct {
    const Field *field;
    size_t index;
} Number;

// The dataset /GROUP/FIELD+SUFFIX, or NULL if there is none or memory ran out.
static const StoredArray *find_array(const TrialPlots *self, int group, const Field *field,
                                     const char *suffix) {
    const char *name = arena_printf(self->arena, self->err, "%s%s", field->name, suffix);
    return name ? stored_array_named(&self->groups[group], name) : NULL;
}

// How many values the dataset has for each number of the field; 0 if it does not fit the field.
static size_t values_per_number(const StoredArray *stored, const Field *field) {
    if (!stored || stored->field.rank < field->rank)
        return 0;
    for (int k = 0; k < field->rank; k++)
        if (stored->field.axes[k].length != field->axes[k].length)
            return 0;
    return stored->field.count / field->count;
}

// Leaves `values` alone unless the dataset has `count` of them for the number.
static bool read_values(const TrialPlots *self, const StoredArray *stored, Number number,
                        size_t count, double *values) {
    const Field *field = number.field;
    if (!count || values_per_number(stored, field) != count)
        return true;
    size_t position[MAX_RANK];
    field_split_index(field, number.index, position);
    return reader_read_within(stored, position, field->rank - 1, 1, values, self->err);
}

static bool write_convergence(const TrialPlots *self, Number number) {
    const StoredArray *running = find_array(self, RUNNING_MEAN, number.field, "");
    size_t points = values_per_number(running, number.field);
    const char *const *labels = points ? running->field.axes[number.field->rank].labels : NULL;
    if (!labels || running->field.rank != number.field->rank + 1 || points >= MOST_RUNNING_POINTS)
        points = 0;
    double trials[MOST_RUNNING_POINTS], means[MOST_RUNNING_POINTS] = {0},
                                        errors[MOST_RUNNING_POINTS] = {0};
    for (size_t i = 0; i < points; i++)
        trials[i] = strtod(labels[i], NULL);
    TRY(read_values(self, running, number, points, means));
    TRY(read_values(self, find_array(self, RUNNING_ERROR, number.field, ""), number, points,
                    errors));
    points -= points && trials[points - 1] == self->trials;
    trials[points] = self->trials;
    TRY(read_values(self, find_array(self, MEAN, number.field, ""), number, 1, &means[points]));
    TRY(read_values(self, find_array(self, ERROR, number.field, ""), number, 1, &errors[points]));
    page_numbers(self->page, "trials", trials, points + 1);
    page_numbers(self->page, "means", means, points + 1);
    page_numbers(self->page, "errors", errors, points + 1);
    return true;
}

static bool write_histogram(const TrialPlots *self, Number number) {
    const Field *field = number.field;
    const StoredArray *inside = find_array(self, HISTOGRAM, field, "");
    const StoredArray *edges = find_array(self, HISTOGRAM, field, "_edges");
    size_t bins = values_per_number(inside, field);
    if (!bins || bins > MOST_BINS || !edges || edges->field.rank != 1 ||
        edges->field.count != bins + 1)
        return true;
    double counts[MOST_BINS], range[2], below = 0, above = 0;
    TRY(read_values(self, inside, number, bins, counts));
    TRY(reader_read_stretch(edges, 0, 1, &range[0], self->err));
    TRY(reader_read_stretch(edges, bins, 1, &range[1], self->err));
    TRY(read_values(self, find_array(self, HISTOGRAM, field, "_underflow"), number, 1, &below));
    TRY(read_values(self, find_array(self, HISTOGRAM, field, "_overflow"), number, 1, &above));
    page_open(self->page, "histogram", '{');
    page_series(self->page, "range", range, 2);
    page_numbers(self->page, "counts", counts, bins);
    page_number(self->page, "below", below);
    page_number(self->page, "above", above);
    page_close(self->page, '}');
    return true;
}

static bool write_number(const TrialPlots *self, Number number) {
    const char *name = field_element_name(self->arena, number.field, number.index, self->err);
    TRY(name);
    page_open(self->page, NULL, '{');
    page_text(self->page, "name", name, NAME_BYTES);
    if (self->importance && strcmp(self->importance, number.field->name) != 0)
        page_text(self->page, "ratio", self->importance, NAME_BYTES);
    if (self->weight && !(self->importance && strcmp(self->weight, self->importance) == 0))
        page_text(self->page, "weight", self->weight, NAME_BYTES);
    TRY(write_convergence(self, number) && write_histogram(self, number));
    page_close(self->page, '}');
    return true;
}

// A long array gives evenly spaced numbers, its first and last among them.
static bool write_numbers(const TrialPlots *self) {
    const StoredArrayList *fields = &self->groups[MEAN];
    const Field *first = &fields->items[0].field;
    size_t bins = values_per_number(find_array(self, HISTOGRAM, first, ""), first), *counts;
    size_t bytes = 1000 + 2 * NAME_BYTES +
                   (min_size(bins, MOST_BINS) + 3 * MOST_RUNNING_POINTS) * NUMBER_BYTES;
    size_t room = clamp_size(page_room(self->page) / bytes, 1, MOST_NUMBERS);
    TRY(NEW(self->arena, counts, fields->count, self->err));
    for (size_t i = 0; i < fields->count; i++)
        counts[i] = fields->items[i].field.count;
    size_t per_field = rows_per_field(counts, fields->count, room);
    for (size_t i = 0; i < fields->count; i++) {
        size_t shown = min_size(counts[i], per_field);
        for (size_t k = 0; k < shown && room; k++, room--)
            TRY(write_number(self,
                             (Number){&fields->items[i].field, spaced_index(k, shown, counts[i])}));
    }
    return true;
}

bool plot_trials(Arena *arena, Reader *reader, const Digest *digest, Page *page, Error *err) {
    (void)digest;
    TrialPlots self = {.arena = arena, .page = page, .err = err};
    TRY(reader_get_number(reader, "trials", &self.trials, err));
    TRY(reader_get_text(reader, "importance", &self.importance, err));
    TRY(read_histogram_weight(arena, reader, &self.weight, err));
    for (int group = 0; group < GROUPS; group++)
        TRY(reader_list_arrays(reader, group_names[group], 0, &self.groups[group], err));
    page_open(page, "outcomes", '[');
    TRY(write_numbers(&self));
    page_close(page, ']');
    return true;
}
