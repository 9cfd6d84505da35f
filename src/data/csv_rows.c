// libcsv is given one line at a time, since it counts no lines and knows no comments.
#include "data/csv_rows.h"

#include <errno.h>
#include <string.h>

#include "base/files.h"

enum { MAX_ROW_BYTES = 16000000, CELL_BUFFER_STEP = 1 << 16 };

bool csv_rows_open(CsvRows *rows, const char *path, Origin named_at, char delimiter, Error *err) {
    *rows = (CsvRows){.origin = {path, 0}, .cell_chars = {.arena = &rows->arena}};
    if (csv_init(&rows->parser, 0) != 0)
        return fail(err, "cannot start the CSV parser");
    csv_set_delim(&rows->parser, (unsigned char)delimiter);
    csv_set_blk_size(&rows->parser, CELL_BUFFER_STEP);
    rows->file = file_open_text(path, named_at, err);
    return rows->file != NULL;
}

void csv_rows_close(CsvRows *rows) {
    csv_free(&rows->parser);
    fclose(rows->file);
    arena_free(&rows->arena);
}

// Leaves the line ending in \n, whatever ended it, or empty at the end of the file.
static bool read_line(CsvRows *rows, Error *err) {
    int c;
    rows->line.count = 0;
    if (rows->origin.line == INT32_MAX)
        return refuse(err, rows->origin, "more lines than the limit of %d", INT32_MAX);
    rows->origin.line++;
    while ((c = getc_unlocked(rows->file)) != EOF && c != '\n' && c != '\r') {
        if (c == '\0')
            return refuse(err, rows->origin, "this is not UTF-8 text; save it as CSV in UTF-8");
        if (rows->line.count == MAX_ROW_BYTES)
            return refuse(err, rows->origin, "the line is longer than the limit of %s",
                          bytes_text(MAX_ROW_BYTES).chars);
        TRY(LIST_PUSH(&rows->arena, &rows->line, (char)c, err));
    }
    if (c == '\r' && (c = getc_unlocked(rows->file)) != '\n')
        c = (ungetc(c, rows->file), '\n');
    if (c == EOF && ferror(rows->file))
        return refuse(err, rows->origin, "cannot read further: %s", strerror(errno));
    return (c == EOF && rows->line.count == 0) || LIST_PUSH(&rows->arena, &rows->line, '\n', err);
}

static void take_cell(void *cell, size_t length, void *context) {
    CsvRows *rows = context;
    const char *chars = cell;
    for (; length > 0 && chars[0] == ' '; length--) // libcsv keeps the space inside quotes
        chars++;
    while (length > 0 && chars[length - 1] == ' ')
        length--;
    text_append(&rows->cell_chars, chars, length);
    text_append(&rows->cell_chars, "", 1);
    csv_set_opts(&rows->parser, CSV_REPALL_NL); // strictness ends with the cell that needed it
}

static void end_row(int terminator, void *context) {
    (void)terminator;
    ((CsvRows *)context)->row_is_open = false;
}

static bool parse_line(CsvRows *rows, size_t start, unsigned char options) {
    size_t length = rows->line.count - start;
    return csv_set_opts(&rows->parser, options | CSV_REPALL_NL) == 0 &&
           csv_parse(&rows->parser, rows->line.items + start, length, take_cell, end_row, rows) ==
               length;
}

// A stray quote, as in 5" pipe, is harmless within a line. Across lines parsing is strict, or an
// unclosed quote would swallow the rows up to the next one.
static bool parse_row(CsvRows *rows, size_t start, const Row *row, Error *err) {
    rows->row_is_open = true;
    rows->cell_chars.length = 0;
    bool ok = parse_line(rows, start, 0);
    if (ok && rows->row_is_open && row->kind != ROW_VALUES)
        return csv_fini(&rows->parser, take_cell, end_row, rows) == 0 ||
               fail(err, "the CSV parser failed");
    for (size_t bytes = 0; ok && rows->row_is_open; bytes += rows->line.count) {
        TRY(read_line(rows, err));
        ok = rows->line.count > 0 && bytes < MAX_ROW_BYTES && parse_line(rows, 0, CSV_STRICT);
    }
    if (csv_error(&rows->parser) == CSV_ENOMEM)
        return fail(err, "out of memory while reading '%s'", row->origin.file);
    return ok || refuse(err, row->origin, "a quote that opens in this row is not closed");
}

static bool split_cells(CsvRows *rows, Row *row, Error *err) {
    Text *chars = &rows->cell_chars;
    TRY(text_finish(chars, err));
    rows->cells.count = 0;
    for (size_t at = 0; at < chars->length; at += strlen(chars->chars + at) + 1)
        TRY(LIST_PUSH(&rows->arena, &rows->cells, chars->chars + at, err));
    row->cells = rows->cells.items;
    row->count = rows->cells.count;
    if (row->kind == ROW_VALUES && row->count == 0)
        row->kind = ROW_BLANK;
    else if (row->kind == ROW_VALUES && row->count > 1 && chars->length == row->count)
        row->kind = ROW_EMPTY;
    return true;
}

bool csv_rows_next(CsvRows *rows, Row *row, Error *err) {
    TRY(read_line(rows, err));
    *row = (Row){.kind = rows->line.count ? ROW_VALUES : ROW_END, .origin = rows->origin};
    if (row->kind == ROW_END)
        return true;
    size_t start = 0;
    bool tabs_indent = csv_get_delim(&rows->parser) != '\t';
    while (rows->line.items[start] == ' ' || (tabs_indent && rows->line.items[start] == '\t'))
        start++;
    if (rows->line.items[start] == '#')
        row->kind = strchr(" #\n", rows->line.items[++start]) ? ROW_COMMENT : ROW_DOUBTFUL;
    return parse_row(rows, start, row, err) && split_cells(rows, row, err);
}
