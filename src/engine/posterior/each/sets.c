#include "engine/posterior/each/sets.h"

#include <math.h>
#include <string.h>

#include "base/log.h"
#include "base/numbers.h"
#include "base/spelling.h"
#include "data/column.h"
#include "data/rounding.h"
#include "model/parts.h"
#include "store/identity.h"

bool sets_new(Job *job, const char *name, size_t count, Error *err) {
    const Layout *data = model_struct(&job->model, "Data");
    DataSets *sets;
    TRY(NEW(job->arena, sets, 1, err));
    *sets =
        (DataSets){name, .count = count, .data = arena_alloc(job->arena, count, data->bytes, err)};
    if (!sets->data)
        return refuse(
            err, data->origin,
            "%zu data sets of %s each are more than this machine's memory; fit fewer at once",
            count, bytes_text((double)data->bytes).chars);
    TRY(NEW(job->arena, sets->is_own, data->fields.count, err));
    for (size_t i = 0; i < data->fields.count; i++)
        sets->is_own[i] = data->fields.items[i].marks.derived;
    job->sets = sets;
    return !job->precision.is_auto || job->model.real != SCALAR_FLOAT ||
           NEW(job->arena, sets->residuals, count * data->bytes / sizeof(float) + 1, err);
}

// The table, as it was bound.
typedef struct {
    Model model;
    const char *data;
    const float *residuals;
    LabelColumn column;
} Table;

static bool has_rows(const Field *field, const char *size) {
    return field->rank > 0 && !field->marks.derived && strcmp(field->axes[0].name, size) == 0;
}

// Another size may have the same value by chance, but OBSERVATIONS then tells which is meant.
static bool find_row_size(const Job *job, const Table *table, const char **size, Error *err) {
    const Layout *data = model_struct(&table->model, "Data");
    const Size *observed = model_observed_size(&table->model);
    Origin origin = config_origin(&job->config, "model.each");
    *size = observed && observed->value == table->column.rows ? observed->name : NULL;
    if (*size)
        return true;
    for (const Field *field = data->fields.items; field != LIST_END(data->fields); field++) {
        const Axis *axis = field->axes;
        if (field->rank == 0 || field->marks.derived || axis->length != table->column.rows ||
            !model_size(&table->model, axis->name))
            continue;
        if (*size && strcmp(*size, axis->name) != 0)
            return refuse(
                err, origin,
                "both %s and %s are %zu, so either may count the rows; give the rows one size",
                *size, axis->name, axis->length);
        *size = axis->name;
    }
    return *size ||
           refuse(
               err, origin,
               "%s has %zu rows, but no field of Data has a first axis such as [N] of that length",
               job->config.model.each, table->column.rows);
}

static bool read_column(const Job *job, Table *table, RowCounts *counts, size_t **rows,
                        Error *err) {
    const char *name = job->config.model.each;
    Origin origin = config_origin(&job->config, "model.each");
    if (strpbrk(name, "/\t\n") || word_among(name, "chain draw .") ||
        model_size(&table->model, name))
        return refuse(err, origin, "'%s' cannot name an axis of the result; rename the column",
                      name);
    TRY(data_read_column(job->arena, &job->config, name, origin, &table->column, err));
    TRY(find_row_size(job, table, &counts->size, err) &&
        NEW(job->arena, *rows, table->column.labels.count, err));
    if (model_size(&table->model, counts->size)->labels)
        return refuse(err, origin,
                      "%s counts both the rows and the labels of a CATEGORY; give the rows a size "
                      "of their own",
                      counts->size);
    for (size_t i = 0; i < table->column.rows; i++)
        ++(*rows)[table->column.codes[i]];
    counts->least = SIZE_MAX;
    for (size_t k = 0; k < table->column.labels.count; k++) {
        counts->least = min_size(counts->least, (*rows)[k]);
        counts->most = max_size(counts->most, (*rows)[k]);
    }
    return true;
}

// Some numbers of a field go from the table to a set.
typedef struct {
    const Field *from, *to;
    size_t first_from, first_to, count;
} Passage;

static void pass(const Job *job, const Table *table, size_t set, Passage passage) {
    const DataSets *sets = job->sets;
    size_t start = set * model_struct(&job->model, "Data")->bytes;
    for (size_t i = 0; i < passage.count; i++) {
        size_t from = field_offset(passage.from, passage.first_from + i),
               to = start + field_offset(passage.to, passage.first_to + i);
        memcpy(sets->data + to, table->data + from, scalar_size(passage.to->type));
        if (sets->residuals && passage.to->type == SCALAR_FLOAT)
            sets->residuals[to / sizeof(float)] = table->residuals[from / sizeof(float)];
    }
}

// Spare room repeats a set's last row for now, so that the ranges of the data stay as they are.
static void deal_rows(const Job *job, const Table *table, const Field *from, const Field *to,
                      size_t *taken) {
    const DataSets *sets = job->sets;
    size_t width = from->count / table->column.rows;
    memset(taken, 0, sets->count * sizeof *taken);
    for (size_t row = 0; row < table->column.rows; row++) {
        size_t set = (size_t)table->column.codes[row];
        do
            pass(job, table, set, (Passage){from, to, row * width, taken[set] * width, width});
        while (++taken[set] >= sets->rows[set] && taken[set] < to->axes[0].length);
    }
}

static bool deal(const Job *job, const Table *table, Error *err) {
    const Layout *whole = model_struct(&table->model, "Data"),
                 *data = model_struct(&job->model, "Data");
    const DataSets *sets = job->sets;
    size_t *taken;
    TRY(NEW(job->arena, taken, sets->count, err));
    for (const Field *from = whole->fields.items; from != LIST_END(whole->fields); from++) {
        const Field *to = layout_field(data, from->name);
        if (has_rows(from, sets->counts.size)) {
            sets->is_own[to - data->fields.items] = true;
            deal_rows(job, table, from, to, taken);
        } else if (!from->marks.derived) {
            for (size_t set = 0; set < sets->count; set++)
                pass(job, table, set, (Passage){from, to, .count = from->count});
        }
    }
    return true;
}

static bool store_counts(const Job *job, size_t set, Error *err) {
    const Layout *data = model_struct(&job->model, "Data");
    const DataSets *sets = job->sets;
    char *own = sets->data + set * data->bytes;
    Arena scratch = {0};
    Model part;
    bool ok = model_of_part(&scratch, &job->model, sets->counts.size, sets->rows[set], &part, err);
    scalar_store(SCALAR_INT, own + layout_field(data, ROWS_MEMBER)->offset,
                 (double)sets->rows[set]);
    scalar_store(SCALAR_INT, own + layout_field(data, OBSERVATIONS_MEMBER)->offset,
                 (double)part.observations);
    arena_free(&scratch);
    return ok;
}

// A set's values may differ far less than the table's, and so lose more by rounding. Its spare room
// becomes NaN, which shows if a pointer strays there.
static bool finish_field(Job *job, size_t set, const Field *field, Error *err) {
    const DataSets *sets = job->sets;
    size_t start = set * model_struct(&job->model, "Data")->bytes,
           count = field->count / field->axes[0].length * sets->rows[set];
    Rounding rounding = {0};
    for (size_t i = 0; sets->residuals && i < count; i++) {
        size_t at = start + field_offset(field, i);
        double exact =
            scalar_load(field->type, sets->data + at) + sets->residuals[at / sizeof(float)];
        if (isfinite(exact))
            rounding_add(&rounding, exact);
    }
    for (size_t i = count; i < field->count; i++)
        scalar_store(field->type, sets->data + start + field_offset(field, i), NAN);
    rounding.altered = 0; // the table has shown any such value
    return !sets->residuals ||
           rounding_describe(job->arena, &rounding, field, &job->precision.data_loss, err);
}

static bool finish_sets(Job *job, Error *err) {
    const Layout *data = model_struct(&job->model, "Data");
    const DataSets *sets = job->sets;
    size_t longest = 0;
    for (size_t set = 0; set < sets->count; set++) {
        longest = sets->rows[set] > sets->rows[longest] ? set : longest;
        for (const Field *field = data->fields.items; field != LIST_END(data->fields); field++)
            TRY(!has_rows(field, sets->counts.size) || !scalar_is_real(field->type) ||
                finish_field(job, set, field, err));
    }
    job->unprepared = sets->data + longest * data->bytes;
    job->precision.residuals =
        sets->residuals ? sets->residuals + longest * data->bytes / sizeof(float) : NULL;
    TRY(job->data = arena_alloc(job->arena, data->bytes, 1, err));
    memcpy(job->data, job->unprepared, data->bytes);
    return true;
}

static bool take_identity(Job *job, const Table *table, Error *err) {
    const LabelColumn *column = &table->column;
    Text labels = {.arena = job->arena};
    for (size_t i = 0; i < column->labels.count; i++)
        text_append(&labels, column->labels.items[i], strlen(column->labels.items[i]) + 1);
    TRY(text_finish(&labels, err));
    const char *lines = identity_of_inputs(job->arena, &table->model, table->data, err);
    lines =
        identity_with(job->arena, lines, "labels of the fits", labels.chars, labels.length, err);
    return (job->inputs = identity_with(job->arena, lines, "rows of the fits", column->codes,
                                        column->rows * sizeof *column->codes, err));
}

bool sets_read_model(const Job *job, const Model *whole, RowCounts counts, Arena *arena,
                     Model *model, Error *err) {
    Config config = job->config;
    config.device.precision = whole->real == SCALAR_DOUBLE ? PRECISION_DOUBLE : PRECISION_SINGLE;
    bool was_muted = log_set_muted(true); // the first reading has given the warnings
    bool is_read = model_for_parts(arena, &config, whole, counts, model, err);
    log_set_muted(was_muted);
    return is_read;
}

bool sets_divide(Job *job, Error *err) {
    Table table = {job->model, job->data, .residuals = job->precision.residuals};
    RowCounts counts = {0};
    size_t *rows;
    TRY(read_column(job, &table, &counts, &rows, err));
    TRY(sets_read_model(job, &table.model, counts, job->arena, &job->model, err) &&
        sets_new(job, job->config.model.each, table.column.labels.count, err));
    DataSets *sets = job->sets;
    sets->labels = table.column.labels.items;
    sets->whole = table.model;
    sets->counts = counts;
    sets->rows = rows;
    TRY(deal(job, &table, err));
    for (size_t set = 0; job->model.has_own_rows && set < sets->count; set++)
        TRY(store_counts(job, set, err));
    return model_check_sets(&job->model, sets->data, sets->count, err) && finish_sets(job, err) &&
           take_identity(job, &table, err);
}
