// Lays out a whole CSV file as a matrix.
#include <string.h>

#include "base/log.h"
#include "base/numbers.h"
#include "base/parse.h"
#include "data/csv_sample.h"

static bool has_two_values(const Row *row) {
    size_t filled = 0;
    for (size_t i = 0; i < row->count; i++)
        filled += *row->cells[i] != '\0';
    return filled > 1;
}

// The first delimiter that splits most rows of numbers. Tabs that part no two values are only
// space.
static const Sample *matrix_sample(const Sample *samples) {
    const Sample *sample = samples;
    for (; sample->delimiter != ','; sample++) {
        size_t rows = 0, split = 0;
        bool is_space = sample->delimiter == '\t';
        for (size_t i = 0; (i = sample_next_values(sample, i)) < sample->rows.count; i++) {
            const Row *row = &sample->rows.items[i];
            rows += row->count > 1 || row_has_number(row);
            split += row->count > 1;
            is_space &= !has_two_values(row);
        }
        if (!is_space && split > 0 && 2 * split >= rows)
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

// A short row such as 0,1 is common as values too, unless all below it are decimals.
static bool may_be_default_names(const Sample *sample, size_t first) {
    const Row *rows = sample->rows.items;
    TRY(counts_columns(&rows[first], 0));
    if (rows[first].count > 2)
        return true;
    for (size_t i = first; (i = sample_next_values(sample, i + 1)) < sample->rows.count;)
        TRY(strpbrk(rows[i].cells[0], ".,"));
    return sample_next_values(sample, first + 1) < sample->rows.count;
}

static size_t lay_out_bare(const Sample *sample, size_t first, CsvTable *table) {
    const Row *row = &sample->rows.items[first];
    *table = (CsvTable){
        .delimiter = sample->delimiter, .width = row->count, .width_line = row->origin.line};
    for (const Row *above = sample->rows.items; above < row; above++)
        if (above->kind != ROW_DOUBTFUL || !row_has_number(above)) // which may be "#N/A,2"
            table->last_header_line = above->origin.line;
    for (size_t i = first; (i = sample_next_values(sample, i)) < sample->rows.count; i++)
        table->filled_width =
            max_size(table->filled_width, row_filled_width(&sample->rows.items[i]));
    table->filled_width = min_size(table->filled_width, table->width);
    if (may_be_default_names(sample, first))
        log_warning(row->origin, "this row is read as values; if it is pandas' header, put # and a "
                                 "space before it, and if not, write 0.0");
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
    size_t next = sample_next_values(sample, index + 1);
    return row_has_number(&rows[index]) ||
           (has_truth(&rows[index]) && (next == sample->rows.count || has_truth(&rows[next])));
}

// Whether the first cells below the row are all text, or count from 0 or 1.
static bool has_row_names(const Sample *sample, size_t header) {
    bool are_text = true, count_from_0 = true, count_from_1 = true;
    size_t seen = 0;
    for (size_t i = header; (i = sample_next_values(sample, i + 1)) < sample->rows.count; seen++) {
        const char *cell = sample->rows.items[i].cells[0];
        uint64_t count;
        bool is_count = parse_count(cell, &count) && !strchr(cell, '.');
        are_text &= *cell && !looks_like_number(cell);
        count_from_0 &= is_count && count == seen;
        count_from_1 &= is_count && count == seen + 1;
    }
    return seen > 0 && (are_text || count_from_0 || count_from_1);
}

// Years, or pandas' default names: they stand beside the empty cell above row names or, as R writes
// them, are the only row in quotes.
static bool is_header_of_numbers(const Sample *sample, size_t index, bool may_be_missing) {
    const Row *row = &sample->rows.items[index];
    if (!*row->cells[0])
        return counts_columns(row, 1) ||
               ((row->quotes > 0 || !may_be_missing) && has_row_names(sample, index));
    size_t next = sample_next_values(sample, index + 1);
    for (size_t i = 0; i < row->count; i++)
        TRY(!strchr(row->cells[i], ',')); // which would need the quotes
    return row->quotes == 2 * row->count && next < sample->rows.count &&
           sample->rows.items[next].quotes == 0;
}

static bool is_header_above(const Row *above, const Row *values) {
    size_t named = above ? row_filled_width(above) : 0;
    return named > 1 || (named == 1 && row_filled_width(values) == 1);
}

// Rows without a number, above the first that has one, are titles. The last of them is the header
// if it is about as wide as the values. A first column without a name holds row names.
bool csv_find_matrix(Input *input, const Sample *samples, CsvTable *table, Error *err) {
    const Sample *sample = matrix_sample(samples);
    Array *array = &input->arrays.items[0];
    const Row *rows = sample->rows.items;
    const Row *header = NULL;
    bool may_be_missing = array->field && array->field->marks.missing;
    size_t first = sample_next_values(sample, 0);
    for (; first < sample->rows.count; first = sample_next_values(sample, first + 1)) {
        if (holds_values(sample, first) && (is_header_above(header, &rows[first]) ||
                                            !is_header_of_numbers(sample, first, may_be_missing)))
            break;
        header = &rows[first];
    }
    if (first == sample->rows.count)
        return refuse(err, input->named_at,
                      "'%s' does not start with rows of numbers; for a column of labels, write "
                      "@FILE:COLUMN",
                      input->path);
    size_t start = 0, end;
    if (header && is_header_above(header, &rows[first])) {
        size_t shift = sample_lay_out_under(sample, (size_t)(header - rows), table);
        start = shift || !*header->cells[0] || strcmp(header->cells[0], "Unnamed: 0") == 0;
        end = table->filled_width = row_filled_width(header) + shift;
    } else if (!*rows[first].cells[0] && rows[first].count > 1) {
        return refuse(
            err, rows[first].origin,
            "this row may be a header above row names, or lack its first value; start the "
            "columns' names with a letter, or write NA in the empty cell");
    } else {
        end = lay_out_bare(sample, first, table);
    }
    array->found = true;
    array->origin = rows[first].origin;
    for (size_t column = start; column < end; column++)
        TRY(LIST_PUSH(input->arena, &array->columns, column, err));
    return true;
}
