// libcsv is given one line at a time, since it counts no lines and knows no comments.
#include "data/csv_rows.h"

#include <string.h>

#include "base/numbers.h"

enum { MAX_ROW_BYTES = 16000000, CELL_BUFFER_STEP = 1 << 16 };

bool csv_rows_open(CsvRows *rows, const char *path, Origin named_at, char delimiter, Error *err) {
    *rows = (CsvRows){.origin = {.file = path}, .cell_chars = {.arena = &rows->arena}};
    if (csv_init(&rows->parser, 0) != 0)
        return fail(err, "cannot start the CSV parser");
    csv_set_delim(&rows->parser, (unsigned char)delimiter);
    csv_set_blk_size(&rows->parser, CELL_BUFFER_STEP);
    return file_open_text(&rows->file, path, named_at, err);
}

void csv_rows_close(CsvRows *rows) {
    csv_free(&rows->parser);
    file_close(&rows->file);
    arena_free(&rows->arena);
}

// Leaves the line ending in \n, whatever ended it, or empty at the end of the file.
static bool read_line(CsvRows *rows, Error *err) {
    gzFile stream = rows->file.stream;
    int c;
    rows->line.count = 0;
    if (rows->origin.line == INT32_MAX)
        return refuse(err, rows->origin, "more lines than the limit of %d", INT32_MAX);
    rows->origin.line++;
    while ((c = gzgetc(stream)) != EOF && c != '\n' && c != '\r') {
        if (c == '\0')
            return refuse(err, rows->origin, "this is not UTF-8 text; save it as CSV in UTF-8");
        if (rows->line.count == MAX_ROW_BYTES)
            return refuse(err, rows->origin, "the line is longer than the limit of %s",
                          bytes_text(MAX_ROW_BYTES).chars);
        TRY(LIST_PUSH(&rows->arena, &rows->line, (char)c, err));
    }
    if (c == '\r' && (c = gzgetc(stream)) != '\n' && c != EOF)
        c = gzungetc(c, stream);
    TRY(c != EOF || file_check(&rows->file, err));
    return (c == EOF && rows->line.count == 0) || LIST_PUSH(&rows->arena, &rows->line, '\n', err);
}

static void take_cell(void *cell, size_t length, void *context) {
    CsvRows *rows = context;
    const char *chars = cell;
    for (; length > 0 && chars[0] == ' '; length--) // libcsv keeps the space inside quotes
        chars++;
    while (length > 0 && chars[length - 1] == ' ')
        length--;
    text_append(&rows->cell_chars, rows->parser.quoted ? "\"" : " ", 1);
    text_append(&rows->cell_chars, chars, length);
    text_append(&rows->cell_chars, "", 1);
    csv_set_opts(&rows->parser, CSV_REPALL_NL); // strictness ends with the cell that needed it
}

static void end_row(int terminator, void *context) {
    (void)terminator;
    ((CsvRows *)context)->row_is_open = false;
}

// Leaves one space between cells, and doubles a quote that R has escaped with a backslash.
static void squeeze_spaces(CsvRows *rows, size_t start) {
    char *line = rows->line.items, *to = line + start;
    bool is_quoted = rows->parser.quoted;
    for (char *from = to; *from != '\n'; from++) {
        bool starts_cell = !is_quoted && (to == line + start || to[-1] == ' ');
        if (is_quoted && from[0] == '\\' && from[1] == '"')
            *from = '"';
        if (*from == '"' && (is_quoted || starts_cell || to[-1] == '"'))
            is_quoted = !is_quoted;
        if (is_quoted || (*from != ' ' && *from != '\t'))
            *to++ = *from;
        else if (!starts_cell)
            *to++ = ' ';
    }
    to -= !is_quoted && to > line + start && to[-1] == ' ';
    *to++ = '\n';
    rows->line.count = (size_t)(to - line);
}

// libcsv shows whether a cell is quoted only between calls. So a call ends at each quote, and from
// a cell's second quote to its end each takes one byte.
static bool parse_line(CsvRows *rows, size_t start, unsigned char options) {
    if (csv_get_delim(&rows->parser) == ' ')
        squeeze_spaces(rows, start);
    const char *at = rows->line.items + start, *end = rows->line.items + rows->line.count;
    TRY(csv_set_opts(&rows->parser, options | CSV_REPALL_NL) == 0);
    bool was_quoted = false;
    for (size_t length; at < end; at += length) {
        const char *last =
            was_quoted && rows->parser.quoted ? at : memchr(at, '"', (size_t)(end - at));
        length = (size_t)((last ? last + 1 : end) - at);
        was_quoted = rows->parser.quoted;
        TRY(csv_parse(&rows->parser, at, length, take_cell, end_row, rows) == length);
    }
    return true;
}

// A stray quote, as in 5" pipe, is harmless within a line. Across lines parsing is strict, or an
// unclosed quote would swallow the rows up to the next one.
static bool parse_row(CsvRows *rows, size_t start, Row *row, Error *err) {
    size_t length = rows->line.count;
    rows->row_is_open = true;
    rows->cell_chars.length = 0;
    bool ok = parse_line(rows, start, 0);
    row->has_gap = rows->line.count < length;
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
        TRY(LIST_PUSH(&rows->arena, &rows->cells,
                      ((CsvCell){chars->chars + at + 1, chars->chars[at] == '"'}), err));
    row->cells = rows->cells.items;
    row->count = rows->cells.count;
    if (row->kind == ROW_VALUES && row->count == 0)
        row->kind = ROW_BLANK;
    else if (row->kind == ROW_VALUES && row->count > 1 && chars->length == 2 * row->count)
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
    row->indent = start;
    const char *line = rows->line.items + start;
    if (*line == '#' && strncmp(line, "#N/A", min_size(4, rows->line.count - start)) != 0)
        row->kind = line[1] == '#' ? ROW_COMMENT : strchr(" \n", line[1]) ? ROW_HASH : ROW_DOUBTFUL;
    start += row->kind != ROW_VALUES;
    return parse_row(rows, start, row, err) && split_cells(rows, row, err);
}
