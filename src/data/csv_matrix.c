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

// The first delimiter that splits most rows. Tabs that part no two values are only space.
static const Sample *matrix_sample(const Sample *samples) {
    const Sample *sample = samples;
    for (; sample->delimiter != ','; sample++) {
        size_t rows = 0, split = 0;
        bool is_space = sample->delimiter == '\t';
        for (size_t i = 0; (i = sample_next_values(sample, i)) < sample->rows.count; i++, rows++) {
            split += sample->rows.items[i].count > 1;
            is_space &= !has_two_values(&sample->rows.items[i]);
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
    size_t next = sample_next_values(sample, index + 1);
    return row_has_number(&rows[index]) ||
           (has_truth(&rows[index]) && (next == sample->rows.count || has_truth(&rows[next])));
}

// Rows without a number, above the first that has one, are titles. The last of them is the header
// if it is about as wide as the values. A first column without a name holds row names.
bool csv_find_matrix(Input *input, const Sample *samples, CsvTable *table, Error *err) {
    const Sample *sample = matrix_sample(samples);
    Array *array = &input->arrays.items[0];
    const Row *rows = sample->rows.items;
    size_t first = sample_next_values(sample, 0), header = SIZE_MAX;
    for (; first < sample->rows.count; first = sample_next_values(sample, first + 1)) {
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
    size_t named = header == SIZE_MAX ? 0 : row_filled_width(&rows[header]);
    if (named > 1 || (named == 1 && row_filled_width(&rows[first]) == 1)) {
        size_t shift = sample_lay_out_under(sample, header, table);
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
