#include <ctype.h>
#include <string.h>

#include "base/log.h"
#include "base/numbers.h"
#include "base/parse.h"
#include "config/value.h"
#include "data/csv_table.h"

enum { SAMPLE_ROWS = 200, SAMPLE_CELLS = 100000 };

// A comma comes last, because it may be a decimal comma.
static const char delimiters[] = {'\t', ';', ','};

// The first rows that hold anything, as one delimiter splits them.
typedef struct {
    char delimiter;
    LIST(Row) rows;
    size_t cell_count;
} Sample;

// A column that is wanted by name.
typedef struct {
    const char *name;
    Array *array;
} Wanted;

typedef LIST(Wanted) WantedList;

static bool keep_row(Arena *arena, Sample *sample, const Row *row, Error *err) {
    Row copy = *row;
    TRY(NEW(arena, copy.cells, row->count, err));
    for (size_t i = 0; i < row->count; i++)
        TRY(copy.cells[i] = arena_strndup(arena, row->cells[i], strlen(row->cells[i]), err));
    sample->cell_count += row->count;
    return LIST_PUSH(arena, &sample->rows, copy, err);
}

// A bad row only ends the sample: the delimiter may be wrong, and if not, the full read finds it.
static bool read_sample(Arena *arena, const Input *input, Sample *sample, Error *err) {
    CsvRows rows;
    TRY(csv_rows_open(&rows, input->path, input->named_at, sample->delimiter, err));
    bool ok = true;
    while (ok && sample->rows.count < SAMPLE_ROWS &&
           (sample->cell_count < SAMPLE_CELLS || sample->rows.count < 4)) {
        Row row;
        if (!csv_rows_next(&rows, &row, err)) {
            ok = sample->rows.count > 0 || sample->delimiter != ',';
            break;
        }
        if (row.kind == ROW_END)
            break;
        if (row.kind != ROW_EMPTY && row.count > 0)
            ok = keep_row(arena, sample, &row, err);
    }
    csv_rows_close(&rows);
    return ok;
}

// The index of the first row of values from `start` on, or the number of rows.
static size_t next_values(const Sample *sample, size_t start) {
    while (start < sample->rows.count && sample->rows.items[start].kind != ROW_VALUES)
        start++;
    return start;
}

static size_t filled_width(const Row *row) {
    size_t width = row->count;
    while (width > 0 && !*row->cells[width - 1])
        width--;
    return width;
}

// A mistyped number counts too, so that its row is refused and not passed over as a title.
static bool has_number(const Row *row) {
    for (size_t i = 0; i < row->count; i++) {
        const char *text = row->cells[i];
        double number;
        bool truth;
        if (isdigit((unsigned char)text[strspn(text, "+-.,")]) ||
            (*text && !parse_truth(text, &truth) && cell_number(&(Cell){.text = text}, &number)))
            return true;
    }
    return false;
}

// R's write.table gives the row names no cell in the header. With commas between the cells, the
// same rows could come from a decimal comma.
static bool has_short_header(const Sample *sample, size_t header) {
    size_t width = sample->rows.items[header].count + 1;
    bool last_is_filled = false;
    for (size_t i = header; (i = next_values(sample, i + 1)) < sample->rows.count;) {
        TRY(sample->rows.items[i].count == width);
        last_is_filled |= filled_width(&sample->rows.items[i]) == width;
    }
    return last_is_filled && sample->delimiter != ',';
}

// Returns the column of the values that stands under the header's first cell.
static size_t lay_out_under(const Sample *sample, size_t header, CsvTable *table) {
    const Row *names = &sample->rows.items[header], *shown_by = names;
    size_t shift = has_short_header(sample, header), first = next_values(sample, header + 1);
    if (first < sample->rows.count) {
        const Row *values = &sample->rows.items[first];
        if (shift || (values->count != names->count && values->count >= filled_width(names) &&
                      filled_width(values) <= names->count))
            shown_by = values; // one of the two has a delimiter at its end
    }
    *table = (CsvTable){.delimiter = sample->delimiter,
                        .last_header_line = names->origin.line,
                        .width = shown_by->count,
                        .filled_width = min_size(names->count + shift, shown_by->count),
                        .width_line = shown_by->origin.line};
    return shift;
}

// Columns by name

typedef struct {
    size_t column, count; // the first that matches, and how many do
    bool loose;
} Match;

// The exact name wins. A size needs it, and so does a column that another field names exactly.
static Match match_column(const Input *input, const Row *header, const Wanted *wanted) {
    Match exact = {0}, loose = {.loose = true};
    for (size_t i = header->count; i-- > 0;) {
        const char *name = header->cells[i];
        if (strcmp(name, wanted->name) == 0)
            exact = (Match){i, exact.count + 1, false};
        else if (wanted->array->field && compare_loosely(name, wanted->name) == 0 &&
                 (input->is_reference || !layout_field(input->layout, name)))
            loose = (Match){i, loose.count + 1, true};
    }
    return exact.count ? exact : loose;
}

typedef struct {
    const Sample *sample;
    size_t row;
    size_t merit[3]; // compared in order
} Candidate;

static bool is_better(const Candidate *a, const Candidate *b) {
    for (size_t i = 0; i < LENGTH(a->merit); i++)
        if (a->merit[i] != b->merit[i])
            return a->merit[i] > b->merit[i];
    return false;
}

// The header is the row with the most wanted names, then the widest, then the first. A comment, as
// NumPy writes the header, comes second to any other row with one of them.
static void offer_headers(const Input *input, const WantedList *wanted, const Sample *sample,
                          Candidate *best) {
    size_t first_values = next_values(sample, 0);
    for (size_t i = 0; i < sample->rows.count; i++) {
        const Row *row = &sample->rows.items[i];
        size_t matches = 0;
        for (size_t k = 0; k < wanted->count; k++)
            matches += match_column(input, row, &wanted->items[k]).count > 0;
        bool is_comment = row->kind != ROW_VALUES;
        if ((is_comment && matches == 0) ||
            (i > first_values && (is_comment || has_number(row)) && matches < 2))
            continue;
        Candidate candidate = {sample, i, {matches > 0 && !is_comment, matches, row->count}};
        if (!best->sample || is_better(&candidate, best))
            *best = candidate;
    }
}

static bool list_wanted(Arena *arena, const Input *input, WantedList *wanted, Error *err) {
    for (size_t k = 0; k < input->arrays.count; k++) {
        Array *array = &input->arrays.items[k];
        StringList names = {0};
        TRY(value_split(input->arena, array->part ? array->part : array->name, input->named_at,
                        &names, err));
        for (size_t i = 0; i < names.count; i++)
            TRY(LIST_PUSH(arena, wanted, ((Wanted){names.items[i], array}), err));
    }
    return true;
}

static bool take_column(Input *input, const Row *header, size_t shift, const Wanted *wanted,
                        Error *err) {
    Match match = match_column(input, header, wanted);
    if (match.count == 0)
        return !input->is_reference || input_refuse_name(input, wanted->name, err);
    if (match.count > 1 && wanted->array->field)
        return refuse(err, header->origin, "%zu columns are named %s; rename all but one",
                      match.count, wanted->name);
    Array *array = wanted->array;
    array->found = true;
    array->found_loosely = match.loose;
    array->origin = header->origin;
    return LIST_PUSH(input->arena, &array->columns, match.column + shift, err);
}

static bool find_named(Arena *arena, Input *input, const Sample *samples, CsvTable *table,
                       Error *err) {
    WantedList wanted = {0};
    Candidate best = {0};
    TRY(list_wanted(arena, input, &wanted, err));
    for (size_t i = 0; i < LENGTH(delimiters); i++)
        offer_headers(input, &wanted, &samples[i], &best);
    if (!best.sample)
        return refuse(err, (Origin){input->path, 0}, "the file has no rows");
    const Row *header = &best.sample->rows.items[best.row];
    for (size_t i = 0; i < header->count; i++) {
        const char *name = arena_printf(input->arena, err, "%s", header->cells[i]);
        TRY(name && (!*name || LIST_PUSH(input->arena, &input->names, name, err)));
    }
    size_t shift = lay_out_under(best.sample, best.row, table);
    for (size_t k = 0; k < wanted.count; k++)
        TRY(take_column(input, header, shift, &wanted.items[k], err));
    return true;
}

// The whole file as a matrix

// The first delimiter that splits most rows.
static const Sample *matrix_sample(const Sample *samples) {
    const Sample *sample = samples;
    for (; sample->delimiter != ','; sample++) {
        size_t rows = 0, split = 0;
        for (size_t i = 0; (i = next_values(sample, i)) < sample->rows.count; i++, rows++)
            split += sample->rows.items[i].count > 1;
        if (split > 0 && 2 * split >= rows)
            break;
    }
    return sample;
}

// Whether the cells from `start` on are 0, 1, 2..., which are pandas' default column names.
static bool counts_columns(const Row *row, size_t start) {
    for (size_t i = start; i < row->count; i++) {
        uint64_t count;
        TRY(parse_count(row->cells[i], &count) && count == i - start &&
            !strchr(row->cells[i], '.'));
    }
    return row->count > start;
}

static size_t lay_out_bare(const Sample *sample, size_t first, CsvTable *table) {
    const Row *row = &sample->rows.items[first];
    *table = (CsvTable){
        .delimiter = sample->delimiter, .width = row->count, .width_line = row->origin.line};
    for (const Row *above = sample->rows.items; above < row; above++)
        if (above->kind != ROW_DOUBTFUL || !has_number(above)) // which may be "#N/A,2"
            table->last_header_line = above->origin.line;
    for (size_t i = first; (i = next_values(sample, i)) < sample->rows.count; i++)
        table->filled_width = max_size(table->filled_width, filled_width(&sample->rows.items[i]));
    table->filled_width = min_size(table->filled_width, table->width);
    if (row->count > 2 && counts_columns(row, 0))
        log_warning(row->origin, "0, 1, 2... is read as a row of values; if it is a header, put # "
                                 "and a space before it");
    return table->filled_width;
}

static bool has_truth(const Row *row) {
    bool truth;
    for (size_t i = 0; i < row->count; i++)
        if (parse_truth(row->cells[i], &truth))
            return true;
    return false;
}

// Above rows of numbers, "yes,no" is a header.
static bool holds_values(const Sample *sample, size_t index) {
    const Row *rows = sample->rows.items;
    size_t next = next_values(sample, index + 1);
    return has_number(&rows[index]) ||
           (has_truth(&rows[index]) && (next == sample->rows.count || has_truth(&rows[next])));
}

// Rows without a number, above the first that has one, are titles. The last of them is the header
// if it is about as wide as the values. A first column without a name holds row names.
static bool find_matrix(Input *input, const Sample *sample, CsvTable *table, Error *err) {
    Array *array = &input->arrays.items[0];
    const Row *rows = sample->rows.items;
    size_t first = next_values(sample, 0), header = SIZE_MAX;
    for (; first < sample->rows.count; first = next_values(sample, first + 1)) {
        bool is_pandas =
            header == SIZE_MAX && !*rows[first].cells[0] && counts_columns(&rows[first], 1);
        if (holds_values(sample, first) && !is_pandas)
            break;
        header = first;
    }
    if (first == sample->rows.count)
        return refuse(err, input->named_at,
                      "'%s' does not start with rows of numbers; for a column of labels, write "
                      "@FILE:COLUMN",
                      input->path);
    size_t start = 0, end;
    size_t named = header == SIZE_MAX ? 0 : filled_width(&rows[header]);
    if (named > 1 || (named == 1 && filled_width(&rows[first]) == 1)) {
        size_t shift = lay_out_under(sample, header, table);
        start = shift || !*rows[header].cells[0];
        end = table->filled_width = named + shift;
    } else {
        end = lay_out_bare(sample, first, table);
    }
    array->found = true;
    array->origin = rows[first].origin;
    for (size_t column = start; column < end; column++)
        TRY(LIST_PUSH(input->arena, &array->columns, column, err));
    return true;
}

static bool find_columns(Arena *arena, Input *input, CsvTable *table, Error *err) {
    Sample samples[LENGTH(delimiters)] = {0};
    for (size_t i = 0; i < LENGTH(delimiters); i++) {
        samples[i].delimiter = delimiters[i];
        TRY(read_sample(arena, input, &samples[i], err));
    }
    if (input->is_reference && !input->arrays.items[0].part)
        return find_matrix(input, matrix_sample(samples), table, err);
    return find_named(arena, input, samples, table, err);
}

bool csv_find_columns(Input *input, CsvTable *table, Error *err) {
    Arena scratch = {0};
    bool ok = find_columns(&scratch, input, table, err);
    arena_free(&scratch);
    return ok;
}
