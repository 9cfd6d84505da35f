#include <ctype.h>
#include <string.h>

#include "base/numbers.h"
#include "base/parse.h"
#include "data/csv.h"

enum { SAMPLE_ROWS = 200, SAMPLE_CELLS = 100000, FEWEST_ROWS = 4 };

static bool keep_row(Arena *arena, Sample *sample, const Row *row, Error *err) {
    Row copy = *row;
    TRY(NEW(arena, copy.cells, row->count, err));
    for (size_t i = 0; i < row->count; i++) {
        copy.cells[i] = row->cells[i];
        TRY(copy.cells[i].text = arena_printf(arena, err, "%s", row->cells[i].text));
    }
    return LIST_PUSH(arena, &sample->rows, copy, err);
}

// A bad row only ends the sample: the delimiter may be wrong, and if not, the full read finds it.
static bool read_sample(Arena *arena, const Input *input, Sample *sample, Error *err) {
    CsvRows rows;
    Row row;
    TRY(csv_rows_open(&rows, input->path, input->named_at, sample->delimiter, err));
    bool ok = true;
    for (size_t cells = 0;
         ok && sample->rows.count < (cells < SAMPLE_CELLS ? SAMPLE_ROWS : FEWEST_ROWS);) {
        if (!csv_rows_next(&rows, &row, err) || row.kind == ROW_END)
            break;
        if (row.kind != ROW_EMPTY && row.count > 0) {
            ok = keep_row(arena, sample, &row, err);
            cells += row.count;
        }
    }
    csv_rows_close(&rows);
    return ok && err->status != STATUS_FAILED;
}

bool samples_read(Arena *arena, const Input *input, Sample *samples, Error *err) {
    size_t rows = 0;
    refuse(err, (Origin){.file = input->path},
           "the file has no rows"); // unless a sample finds a cause
    for (size_t i = 0; i < DELIMITERS; rows += samples[i++].rows.count) {
        samples[i] = (Sample){.delimiter = "\t;, "[i]};
        TRY(read_sample(arena, input, &samples[i], err));
    }
    return rows > 0;
}

const Row *sample_next(const Sample *sample, const Row *row) {
    for (size_t i = row ? row - sample->rows.items + 1 : 0; i < sample->rows.count; i++)
        if (sample->rows.items[i].kind == ROW_VALUES)
            return &sample->rows.items[i];
    return NULL;
}

size_t row_filled_width(const Row *row) {
    size_t width = row->count;
    while (width > 0 && !*row->cells[width - 1].text)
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

size_t row_numbers(const Row *row) {
    size_t numbers = 0;
    for (size_t i = 0; i < row->count; i++)
        numbers += looks_like_number(row->cells[i].text);
    return numbers;
}

bool is_digits(const char *text) {
    return *text && !text[strspn(text, "0123456789")];
}

bool row_has_quoted_name(const Row *row) {
    return row->cells[0].is_quoted && !row->cells[row->count - 1].is_quoted &&
           (is_digits(row->cells[0].text) || !looks_like_number(row->cells[0].text));
}

// R's write.table gives the row names no cell in the header. With commas between the cells, the
// same rows could come from a decimal comma, unless each starts with its number in quotes.
static bool has_short_header(const Sample *sample, const Row *header) {
    bool last_is_filled = false;
    for (const Row *row = header; (row = sample_next(sample, row));) {
        TRY(row->count == header->count + 1);
        TRY(sample->delimiter != ',' || (row->cells[0].is_quoted && is_digits(row->cells[0].text)));
        last_is_filled |= row_filled_width(row) == row->count;
    }
    return last_is_filled && (sample->delimiter != ' ' || header->kind == ROW_VALUES);
}

// Between spaces, an empty cell vanishes. Beside the row names of pandas or R, the rest would then
// fit the header, each under the wrong name.
static bool has_lost_a_cell(const Row *header, const Row *row) {
    return row && row->has_gap && !header->has_gap && row->count == header->count &&
           is_digits(row->cells[0].text) &&
           (row_has_quoted_name(row) || (header->indent == 1 && !row->indent));
}

size_t sample_lay_out_under(const Sample *sample, const Row *header, CsvTable *table) {
    const Row *values = sample_next(sample, header), *shown_by = header;
    size_t shift = has_short_header(sample, header);
    if (shift ||
        (values && values->count != header->count && values->count >= row_filled_width(header) &&
         row_filled_width(values) <= header->count))
        shown_by = values; // one of the two has a delimiter at its end
    *table = (CsvTable){.delimiter = sample->delimiter,
                        .has_header = true,
                        .last_header_line = header->origin.line,
                        .width = shown_by->count,
                        .filled_width = min_size(header->count + shift, shown_by->count),
                        .width_line = shown_by->origin.line};
    if (has_lost_a_cell(header, values))
        table->width++; // which refuses the row
    return shift;
}
