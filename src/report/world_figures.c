#include "report/world_figures.h"

#include <math.h>
#include <string.h>

#include "store/pieces.h"

enum { METRICS_IN_FOOTER = 12 };

typedef struct {
    Arena *arena;
    Reader *reader;
    Digest *digest;
    LIST(Row) rows;
} Figures;

bool is_metric(Reader *reader, const char *name, bool *is, Error *err) {
    const char *names = "";
    TRY(reader_get_text(reader, "metrics", &names, err));
    *is = word_among(name, names);
    return true;
}

static bool add_row(Figures *self, const char *name, double value, double error, Error *err) {
    double *values;
    TRY(name && NEW(self->arena, values, 2, err));
    values[0] = value, values[1] = error;
    return LIST_PUSH(self->arena, &self->rows, ((Row){name, values}), err);
}

// The rows from `first` on become an object of the JSON summary.
static bool add_to_head(const Figures *self, const char *name, size_t first, Error *err) {
    json_t *object = json_object();
    bool is_added = json_object_set_new(self->digest->head, name, object) == 0;
    for (const Row *row = self->rows.items + first; is_added && row != LIST_END(self->rows); row++)
        is_added = json_object_set_new(object, row->name,
                                       isfinite(row->values[0]) ? json_real(row->values[0])
                                                                : json_null()) == 0;
    return is_added || fail(err, "cannot describe the run: some name is not UTF-8");
}

static void write_metrics(const Figures *self, size_t first) {
    Text *footer = &self->digest->footer;
    size_t count = self->rows.count - first;
    text_printf(footer, "Its mean metrics:");
    for (size_t i = 0; i < count && i < METRICS_IN_FOOTER; i++)
        text_printf(footer, "%s %s %.6g", i ? "," : "", self->rows.items[first + i].name,
                    self->rows.items[first + i].values[0]);
    if (count > METRICS_IN_FOOTER)
        text_printf(footer, ", and %zu more", count - METRICS_IN_FOOTER);
    text_printf(footer, "\n");
}

static bool add_metrics(Figures *self, Error *err) {
    StoredArrayList best;
    size_t first = self->rows.count;
    TRY(reader_list_arrays(self->reader, "best", 0, &best, err));
    for (const StoredArray *stored = best.items; stored != LIST_END(best); stored++) {
        bool is_wanted;
        double *values;
        TRY(is_metric(self->reader, stored->field.name, &is_wanted, err));
        TRY(!is_wanted || reader_read_all(stored, &values, err));
        for (size_t i = 0; is_wanted && i < stored->field.count; i++)
            TRY(add_row(self, field_element_name(self->arena, &stored->field, i, err), values[i],
                        NAN, err));
    }
    if (self->rows.count == first)
        return true;
    write_metrics(self, first);
    return add_to_head(self, "metrics", first, err);
}

static bool add_archive(Figures *self, const StoredArray *fitness, Error *err) {
    size_t shape[MAX_READ_RANK], cells = stored_array_shape(fitness, shape), filled = 0;
    size_t first = self->rows.count;
    Pieces pieces = pieces_of(fitness->field.rank, shape);
    double *values, sum = 0;
    TRY(NEW(self->arena, values, pieces.count, err));
    for (; pieces.count; pieces_advance(&pieces)) {
        TRY(reader_read_slab(fitness, &pieces.slab, SCALAR_DOUBLE, values, err));
        for (size_t i = 0; i < pieces.count; i++) {
            filled += !isnan(values[i]);
            sum += isnan(values[i]) ? 0 : values[i];
        }
    }
    text_printf(&self->digest->footer,
                "Archive: %zu of %zu cells filled; their fitness adds up to %.6g\n", filled, cells,
                sum);
    return add_row(self, "coverage", (double)filled / (double)cells, NAN, err) &&
           add_row(self, "qd_score", sum, NAN, err) && add_to_head(self, "archive", first, err);
}

static bool add_elites(Figures *self, Error *err) {
    StoredArrayList archive, front;
    TRY(reader_list_arrays(self->reader, "archive", 0, &archive, err) &&
        reader_list_arrays(self->reader, "front", 0, &front, err));
    const StoredArray *cells = stored_array_named(&archive, "fitness");
    const StoredArray *points = stored_array_named(&front, "fitness");
    if (!points)
        return !cells || add_archive(self, cells, err);
    size_t count = points->field.count;
    text_printf(&self->digest->footer, "Front: %zu genome%s\n", count, plural(count));
    return add_row(self, "front_size", (double)count, NAN, err) &&
           add_to_head(self, "front", self->rows.count - 1, err);
}

bool digest_world_figures(Arena *arena, Reader *reader, const char *name, double score,
                          double error, Digest *digest, Error *err) {
    static const char *const columns[] = {"mean", "standard_error"};
    Figures self = {arena, reader, .digest = digest};
    TRY(add_row(&self, name, score, error, err) && add_metrics(&self, err) &&
        add_elites(&self, err));
    digest->estimates = (Sheet){columns, 2, self.rows.items, self.rows.count};
    return true;
}
