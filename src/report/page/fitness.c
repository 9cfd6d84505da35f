// A world's fitness and metrics: over the generations, or of each genome.
#include <math.h>

#include "base/numbers.h"
#include "base/spelling.h"
#include "report/page/distribution.h"
#include "report/page/plots.h"
#include "report/world_figures.h"
#include "stats/spread.h"

enum { MOST_ROWS = 1000, MOST_GENES = 200, MOST_SCORES = 1 << 20, MOST_METRICS = 12 };

enum { NUMBER, MEAN, STANDARD_ERROR, LOWER, MEDIAN, UPPER, BEST, FIGURES };

static const char *const figure_names[FIGURES] = {"number", "mean",  "error", "lower",
                                                  "median", "upper", "best"};

// A row is a generation's genomes, or a genome's trials.
typedef struct {
    const StoredArray *stored;
    size_t element; // of a metric that is an array
    size_t rows;    // that are plotted
    size_t width;   // of the part of a row that is read
    double *scores;
    Sorter sorter;
} Scores;

static bool read_row(const Scores *self, size_t row, Sorted *sorted, Error *err) {
    Slab slab = {.start = {row}, .shape = {1, self->width}};
    TRY(reader_read_element(self->stored, slab, 2, self->element, self->scores, err));
    *sorted = sort_finite(&self->sorter, self->scores, self->width, 1);
    return true;
}

// One trial that is not finite spoils a genome, but one such genome does not spoil a generation.
static bool write_rows(const Scores *self, bool evolved, Page *page, Error *err) {
    size_t all = self->stored->leading[0], rows = self->rows;
    double figures[FIGURES][MOST_ROWS];
    for (size_t i = 0; i < rows; i++) {
        size_t row = spaced_index(i, rows, all);
        Sorted sorted;
        TRY(read_row(self, row, &sorted, err));
        Spread spread = {0};
        for (size_t k = 0; k < sorted.count; k++)
            spread_add(&spread, sorted.values[k]);
        bool has_mean = sorted.count >= (evolved ? 1 : self->width);
        figures[NUMBER][i] = (double)row;
        figures[MEAN][i] = has_mean ? spread.mean : NAN;
        figures[STANDARD_ERROR][i] = sqrt(spread_variance(spread) / spread.count);
        for (int k = LOWER; k <= BEST; k++)
            figures[k][i] = quantile_or_nan(sorted, 0.25 * (k - LOWER + 1));
    }
    for (int k = 0; k < FIGURES; k++)
        page_numbers(page, figure_names[k], figures[k], rows);
    return true;
}

// The last generation's genomes, or the best genome's trials.
static bool write_closing_row(const Scores *self, const json_t *best, Page *page, Error *err) {
    const json_t *genome = json_object_get(best, "genome");
    size_t last = self->stored->leading[0] - 1;
    Sorted sorted;
    TRY(read_row(self, genome ? min_size((size_t)json_integer_value(genome), last) : last, &sorted,
                 err));
    write_density(page, "density", sorted);
    return true;
}

typedef LIST(const StoredArray *) MetricList;

static bool list_metrics(Arena *arena, Reader *reader, const StoredArrayList *arrays,
                         MetricList *metrics, size_t *elements, Error *err) {
    for (const StoredArray *stored = arrays->items; stored != LIST_END(*arrays); stored++) {
        bool is_wanted;
        TRY(is_metric(reader, stored->field.name, &is_wanted, err));
        if (!is_wanted || stored->field.rank == 0)
            continue;
        TRY(LIST_PUSH(arena, metrics, stored, err));
        *elements += field_without_first_axis(&stored->field).count;
    }
    return true;
}

static bool write_metrics(Arena *arena, Scores self, const MetricList *metrics, bool evolved,
                          Page *page, Error *err) {
    size_t left = MOST_METRICS;
    page_open(page, "metrics", '[');
    for (size_t i = 0; i < metrics->count; i++) {
        self.stored = metrics->items[i];
        Field own = field_without_first_axis(&self.stored->field);
        for (self.element = 0; self.element < own.count && left > 0; self.element++, left--) {
            const char *name = field_element_name(arena, &own, self.element, err);
            TRY(name);
            page_open(page, NULL, '{');
            page_text(page, "name", name, NAME_BYTES);
            TRY(write_rows(&self, evolved, page, err));
            page_close(page, '}');
        }
    }
    page_close(page, ']');
    return true;
}

// The first numbers of a field of Genome.
static bool write_genes(Arena *arena, const StoredArray *stored, size_t count, Page *page,
                        Error *err) {
    size_t position[MAX_RANK];
    Slab slab = {0};
    for (size_t i = 0; i < count; i++) {
        field_split_index(&stored->field, i, position);
        for (int k = 0; k < stored->field.rank; k++)
            slab.start[k] = position[k], slab.shape[k] = 1;
        double value;
        const char *name = field_element_name(arena, &stored->field, i, err);
        TRY(name && reader_read_slab(stored, &slab, SCALAR_DOUBLE, &value, err));
        page_open(page, NULL, '[');
        page_text(page, NULL, name, NAME_BYTES);
        page_number(page, NULL, value);
        page_close(page, ']');
    }
    return true;
}

static bool count_genes(Reader *reader, const StoredArray *stored, size_t *count, Error *err) {
    bool is_figure;
    TRY(is_metric(reader, stored->field.name, &is_figure, err));
    is_figure |= word_among(stored->field.name, "fitness test_fitness test_standard_error");
    *count = is_figure ? 0 : stored->field.count;
    return true;
}

static bool write_best_genome(Arena *arena, Reader *reader, Page *page, Error *err) {
    StoredArrayList best = {0};
    size_t *counts, all = 0;
    TRY(reader_list_arrays(reader, "best", 0, &best, err) && NEW(arena, counts, best.count, err));
    for (size_t i = 0; i < best.count; i++) {
        TRY(count_genes(reader, &best.items[i], &counts[i], err));
        all += counts[i];
    }
    size_t room = clamp_size(page_room(page) / 8 / (NAME_BYTES + NUMBER_BYTES), 1, MOST_GENES);
    size_t per_field = rows_per_field(counts, best.count, room);
    page_number(page, "all_genes", (double)all);
    page_open(page, "genes", '[');
    for (size_t i = 0; i < best.count; i++) {
        size_t shown = min_size(min_size(counts[i], per_field), room);
        TRY(write_genes(arena, &best.items[i], shown, page, err));
        room -= shown;
    }
    page_close(page, ']');
    return true;
}

bool plot_world(Arena *arena, Reader *reader, const Digest *digest, Page *page, Error *err) {
    const json_t *best = json_object_get(digest->head, "best");
    const json_t *tested = json_object_get(best, "test_fitness");
    bool evolved = tested != NULL;
    StoredArrayList arrays;
    TRY(best || fail(err, "cannot describe the run: its optimizer's name is not UTF-8"));
    TRY(reader_list_arrays(reader, evolved ? "evolution" : "evaluation", 1, &arrays, err));
    Scores self = {.stored = stored_array_named(&arrays, "fitness")};
    self.width = min_size(self.stored->field.count, MOST_SCORES);
    TRY(NEW(arena, self.scores, self.width, err) &&
        sorter_create(arena, self.width, &self.sorter, err));
    MetricList metrics = {0};
    size_t elements = 0;
    TRY(list_metrics(arena, reader, &arrays, &metrics, &elements, err));
    size_t row_bytes = (1 + min_size(elements, MOST_METRICS)) * FIGURES * NUMBER_BYTES;
    self.rows = min_size(self.stored->leading[0],
                         clamp_size(page_room(page) / 4 / row_bytes, 2, MOST_ROWS));

    page_open(page, evolved ? "evolution" : "evaluation", '{');
    page_number(page, "all_rows", (double)self.stored->leading[0]);
    page_number(page, "all_scores", (double)self.stored->field.count);
    page_number(page, "scores", (double)self.width);
    page_number(page, "champion", json_is_real(tested) ? json_real_value(tested) : NAN);
    TRY(write_rows(&self, evolved, page, err) && write_closing_row(&self, best, page, err));
    page_number(page, "all_metrics", (double)elements);
    TRY(write_metrics(arena, self, &metrics, evolved, page, err));
    page_close(page, '}');
    return plot_elites(arena, reader, page, err) && write_best_genome(arena, reader, page, err) &&
           plot_replay(arena, reader, page, err);
}
