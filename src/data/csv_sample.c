#include "data/csv_sample.h"

#include <ctype.h>
#include <string.h>

#include "base/numbers.h"
#include "base/parse.h"

enum { SAMPLE_ROWS = 200, SAMPLE_CELLS = 100000 };

// A comma comes last, because it may be a decimal comma.
static const char delimiters[DELIMITERS] = {'\t', ';', ','};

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
        for (size_t i = 0; i < rows.line.count; i++)
            row.quotes += rows.line.items[i] == '"';
        if (row.kind != ROW_EMPTY && row.count > 0)
            ok = keep_row(arena, sample, &row, err);
    }
    csv_rows_close(&rows);
    return ok;
}

size_t sample_next_values(const Sample *sample, size_t start) {
    while (start < sample->rows.count && sample->rows.items[start].kind != ROW_VALUES)
        start++;
    return start;
}

size_t row_filled_width(const Row *row) {
    size_t width = row->count;
    while (width > 0 && !*row->cells[width - 1])
        width--;
    return width;
}

// Skips ASCII's signs, and U+0080 to U+00BF and U+2000 to U+2FFF: dashes, currencies, relations.
static const char *skip_signs(const char *text) {
    while (*text && strchr("+-.,(<>=~$' \xC2\xE2", *text))
        for (text++; (*text & 0xC0) == 0x80;)
            text++;
    return text;
}

bool looks_like_number(const char *text) {
    static const char wide_digit_start[] = "\xEF\xBC"; // and 0x90 to 0x99, for U+FF10 to U+FF19
    const char *rest = skip_signs(text);
    double number;
    bool truth;
    return isdigit((unsigned char)*rest) || word_among(text, ". - ?") ||
           (strncmp(rest, wide_digit_start, 2) == 0 && (rest[2] & 0xF0) == 0x90) ||
           (*text && !parse_truth(text, &truth) && cell_number(&(Cell){.text = text}, &number));
}

bool row_has_number(const Row *row) {
    for (size_t i = 0; i < row->count; i++)
        if (looks_like_number(row->cells[i]))
            return true;
    return false;
}

// R's write.table gives the row names no cell in the header. With commas between the cells, the
// same rows could come from a decimal comma.
static bool has_short_header(const Sample *sample, size_t header) {
    size_t width = sample->rows.items[header].count + 1;
    bool last_is_filled = false;
    for (size_t i = header; (i = sample_next_values(sample, i + 1)) < sample->rows.count;) {
        TRY(sample->rows.items[i].count == width);
        last_is_filled |= row_filled_width(&sample->rows.items[i]) == width;
    }
    return last_is_filled && sample->delimiter != ',';
}

size_t sample_lay_out_under(const Sample *sample, size_t header, CsvTable *table) {
    const Row *names = &sample->rows.items[header], *shown_by = names;
    size_t shift = has_short_header(sample, header), first = sample_next_values(sample, header + 1);
    if (first < sample->rows.count) {
        const Row *values = &sample->rows.items[first];
        if (shift || (values->count != names->count && values->count >= row_filled_width(names) &&
                      row_filled_width(values) <= names->count))
            shown_by = values; // one of the two has a delimiter at its end
    }
    *table = (CsvTable){.delimiter = sample->delimiter,
                        .last_header_line = names->origin.line,
                        .width = shown_by->count,
                        .filled_width = min_size(names->count + shift, shown_by->count),
                        .width_line = shown_by->origin.line};
    return shift;
}

static bool find_columns(Arena *arena, Input *input, CsvTable *table, Error *err) {
    Sample samples[DELIMITERS] = {0};
    for (size_t i = 0; i < DELIMITERS; i++) {
        samples[i].delimiter = delimiters[i];
        TRY(read_sample(arena, input, &samples[i], err));
    }
    if (input->is_reference && !input->arrays.items[0].part)
        return csv_find_matrix(input, samples, table, err);
    return csv_find_named(arena, input, samples, table, err);
}

bool csv_find_columns(Input *input, CsvTable *table, Error *err) {
    Arena scratch = {0};
    bool ok = find_columns(&scratch, input, table, err);
    arena_free(&scratch);
    return ok;
}
