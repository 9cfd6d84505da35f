// CSV is never held in memory: one pass counts and checks its rows, and later ones read the cells.
#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "data/csv.h"

typedef bool RowVisitor(void *context, const Row *row, size_t index, Error *err);

// Whether a row with no values could be a row of missing ones.
static bool all_may_be_missing(const Input *input) {
    bool any = false;
    for (size_t k = 0; k < input->arrays.count; k++) {
        const Array *array = &input->arrays.items[k];
        if (array->found && array->field && !(any = array->field->marks.missing))
            return false;
    }
    return any;
}

static bool refuse_empty_row(Origin origin, Error *err) {
    return refuse(err, origin,
                  "this row may be spacing or missing values; delete it, or write NA in its cells");
}

static bool check_width(const CsvTable *table, const Row *row, Error *err) {
    if (row->count != table->width) {
        refuse(err, row->origin, "this row has %zu cell%s, but line %d has %zu", row->count,
               row->count == 1 ? "" : "s", table->width_line, table->width);
        if (row->count > table->width && table->delimiter == ',')
            error_append(err, "; a value that holds a comma needs quotes");
        if (row->count < table->width && table->delimiter == ' ')
            error_append(err, "; between spaces, write NA for an empty cell");
        return false;
    }
    for (size_t i = table->filled_width; i < row->count; i++)
        if (*row->cells[i].text)
            return refuse(err, row->origin, "this row has a value in column %zu, past the table",
                          i + 1);
    return true;
}

// Whether a comment is as wide as the table, with a number wherever one is read.
static bool may_be_row(const Input *input, const Row *row) {
    TRY((row->kind == ROW_HASH || row->kind == ROW_DOUBTFUL) && row->count == input->table->width);
    for (size_t k = 0; row->kind == ROW_HASH && k < input->arrays.count; k++) {
        const Array *array = &input->arrays.items[k];
        for (size_t i = 0;
             array->field && !array->field->marks.category && i < array->columns.count; i++) {
            double number;
            bool is_certain;
            const char *text = row->cells[array->columns.items[i]].text;
            TRY(decimal_mark(text, &is_certain) ||
                (cell_number(&(Cell){.text = text}, &number) &&
                 (!isnan(number) || array->field->marks.missing)));
        }
    }
    return true;
}

static bool walk_open_rows(const Input *input, CsvRows *rows, RowVisitor *visit, void *context,
                           Error *err) {
    const CsvTable *table = input->table;
    bool may_be_missing = all_may_be_missing(input);
    bool is_matrix = csv_wants_matrix(input);
    Origin gap = {0}; // a row without values, which is doubtful only if others follow
    for (size_t index = 0;;) {
        Row row;
        TRY(csv_rows_next(rows, &row, err));
        if (row.kind == ROW_END)
            return true;
        if (row.origin.line <= table->last_header_line)
            continue;
        if (may_be_row(input, &row))
            return refuse(err, row.origin,
                          "this line may be a comment or a row; start a comment with ##, or put "
                          "quotes around a value that starts with #");
        if (row.kind == ROW_EMPTY && may_be_missing)
            return refuse_empty_row(row.origin, err);
        if (!gap.file &&
            (row.kind == ROW_EMPTY ? is_matrix && (index > 0 || table->has_header)
                                   : row.kind == ROW_BLANK && may_be_missing && table->width == 1))
            gap = row.origin;
        if (row.kind != ROW_VALUES)
            continue;
        TRY(!gap.file || refuse_empty_row(gap, err));
        TRY(check_width(table, &row, err) && visit(context, &row, index++, err));
    }
}

static bool walk_rows(const Input *input, RowVisitor *visit, void *context, Error *err) {
    CsvRows rows;
    TRY(csv_rows_open(&rows, input->path, input->named_at, input->table->delimiter, err));
    bool ok = walk_open_rows(input, &rows, visit, context, err);
    csv_rows_close(&rows);
    return ok;
}

typedef struct {
    Origin origin; // of the first number that best shows this mark; nowhere if none has it
    CellText example;
    bool is_certain;
} MarkUse;

static const char *const total_words[] = {"total", "totals", "total:", "grand total",
                                          "sum",   "mean",   "average"};
enum { TOTAL_WORDS = LENGTH(total_words) };

typedef struct {
    MarkUse point, comma;
} MarkUses;

typedef struct {
    const Input *input;
    MarkUses used, anywhere;    // in the columns that are read, and in all
    size_t totals[TOTAL_WORDS]; // rows that start with each word
    Origin total;               // the latest row, if it is the first with its word
} Survey;

static void note_mark(MarkUses *uses, const char *text, Origin origin) {
    bool is_certain;
    const char *mark = decimal_mark(text, &is_certain);
    if (!mark)
        return;
    MarkUse *use = *mark == '.' ? &uses->point : &uses->comma;
    if (!use->origin.file || (is_certain && !use->is_certain))
        *use = (MarkUse){origin, cell_text(&(Cell){.text = text}), false};
    use->is_certain |= is_certain;
}

// The position in total_words of the word that starts the row, or TOTAL_WORDS.
static size_t total_word(const Row *row) {
    size_t first = 0, word = 0;
    while (first + 1 < row->count && !*row->cells[first].text)
        first++;
    if (row->count == 1 || !strchr("tTgGsSmMaA", row->cells[first].text[0]))
        return TOTAL_WORDS;
    while (word < TOTAL_WORDS && compare_loosely(row->cells[first].text, total_words[word]) != 0)
        word++;
    return word;
}

static bool repeats_header(const Input *input, const Row *row) {
    TRY(row->count > 1 && row->count == input->names.count);
    for (size_t i = 0; i < row->count; i++)
        TRY(strcmp(row->cells[i].text, input->names.items[i]) == 0);
    return true;
}

static bool survey_row(void *context, const Row *row, size_t index, Error *err) {
    Survey *survey = context;
    if (repeats_header(survey->input, row))
        return refuse(err, row->origin, "this row repeats the header; delete it");
    survey->input->table->rows = index + 1;
    size_t word = total_word(row);
    survey->total = word < TOTAL_WORDS && survey->totals[word]++ == 0 ? row->origin : (Origin){0};
    for (size_t k = 0; k < survey->input->arrays.count; k++) {
        const Array *array = &survey->input->arrays.items[k];
        if (array->field && !array->field->marks.category)
            for (size_t i = 0; i < array->columns.count; i++)
                note_mark(&survey->used, row->cells[array->columns.items[i]].text, row->origin);
    }
    bool is_settled = survey->used.point.is_certain || survey->used.comma.is_certain;
    for (size_t i = 0; !is_settled && i < row->count; i++)
        note_mark(&survey->anywhere, row->cells[i].text, row->origin);
    return true;
}

// Semicolons go with decimal commas, and the other delimiters with decimal points. A file that
// does otherwise, even in a column that is not read, must prove its mark with one number that can
// be read in no other way.
static bool settle_decimal_mark(const Survey *survey, CsvTable *table, Error *err) {
    const MarkUse *point = &survey->used.point, *comma = &survey->used.comma;
    if (point->origin.file && comma->origin.file)
        return refuse(err, comma->origin,
                      "%s has a comma, but %s on line %d has a point; use one decimal mark and no "
                      "thousands separator",
                      comma->example.chars, point->example.chars, point->origin.line);
    bool has_comma = comma->origin.file != NULL;
    const MarkUse *use = has_comma ? comma : point;
    const MarkUse *rival = has_comma ? &survey->anywhere.point : &survey->anywhere.comma;
    bool is_usual = has_comma == (table->delimiter == ';') && !rival->is_certain;
    if (use->origin.file && !use->is_certain && !is_usual)
        return refuse(err, use->origin,
                      "%s may have a decimal mark or a thousands separator; remove the separators, "
                      "or add a 0 to the end of one decimal",
                      use->example.chars);
    const MarkUse *same = has_comma ? &survey->anywhere.comma : &survey->anywhere.point;
    table->decimal_comma = has_comma;
    table->mark_is_decimal = is_usual && (use->is_certain || same->is_certain);
    return true;
}

static bool any_found(const Input *input) {
    for (size_t k = 0; k < input->arrays.count; k++)
        if (input->arrays.items[k].found)
            return true;
    return false;
}

static bool take_shapes(const Input *input, Error *err) {
    for (size_t k = 0; k < input->arrays.count; k++) {
        Array *array = &input->arrays.items[k];
        array->found &= array->field || input->is_reference || input->table->rows == 1;
        array->shape_kind = SHAPE_TABLE;
        array->rank = 2;
        array->shape[0] = input->table->rows;
        array->shape[1] = array->columns.count;
        TRY(!array->found || array_count_values(array, err));
    }
    return true;
}

static bool find_columns(Input *input, Error *err) {
    Arena scratch = {0};
    Sample samples[DELIMITERS];
    bool ok = samples_read(&scratch, input, samples, err) &&
              (csv_wants_matrix(input) ? csv_find_matrix(input, samples, err)
                                       : csv_find_named(&scratch, input, samples, err));
    arena_free(&scratch);
    return ok;
}

bool csv_read(Input *input, Error *err) {
    TRY(NEW(input->arena, input->table, 1, err) && find_columns(input, err));
    if (!any_found(input))
        return true;
    Survey survey = {.input = input};
    TRY(walk_rows(input, survey_row, &survey, err));
    if (survey.total.file)
        return refuse(err, survey.total,
                      "the last row looks like a total; delete it, or rename it if it is data");
    return settle_decimal_mark(&survey, input->table, err) && take_shapes(input, err);
}

typedef struct {
    const Input *input;
    CellVisitor *visit;
    void *context;
    size_t rows;
} Scan;

static bool refuse_changed(const Input *input, Error *err) {
    return refuse(err, (Origin){.file = input->path}, "the file changed while it was being read");
}

static bool scan_row(void *context, const Row *row, size_t index, Error *err) {
    Scan *scan = context;
    const Input *input = scan->input;
    TRY(++scan->rows <= input->table->rows || refuse_changed(input, err));
    bool quotes_text = false; // and not every cell
    for (size_t i = 0; i < row->count; i++)
        quotes_text |= !row->cells[i].is_quoted;
    for (size_t k = 0; k < input->arrays.count; k++) {
        const Array *array = &input->arrays.items[k];
        for (size_t i = 0; array->found && i < array->columns.count; i++) {
            bool is_certain;
            char *text = row->cells[array->columns.items[i]].text;
            const char *mark = input->table->decimal_comma ? decimal_mark(text, &is_certain) : NULL;
            if (mark)
                text[mark - text] = '.';
            Cell cell = {.text = text,
                         .origin = row->origin,
                         .is_quoted = quotes_text && row->cells[array->columns.items[i]].is_quoted,
                         .mark_is_decimal = input->table->mark_is_decimal};
            TRY(scan->visit(scan->context, array, index * array->columns.count + i, &cell, err));
        }
    }
    return true;
}

bool csv_scan(const Input *input, CellVisitor *visit, void *context, Error *err) {
    Scan scan = {input, visit, context, 0};
    if (!any_found(input))
        return true;
    TRY(walk_rows(input, scan_row, &scan, err));
    return scan.rows == input->table->rows || refuse_changed(input, err);
}
