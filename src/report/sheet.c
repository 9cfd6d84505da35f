#include "report/sheet.h"

#include <csv.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"

// Scales near 1 are common, and so do not straddle a change of place.
ShortText estimate_text(double value, double scale) {
    ShortText text;
    if (!(scale > 0) || isinf(scale)) {
        bool is_whole = value == floor(value) && fabs(value) < 1e15; // such as a date, or a time
        snprintf(text.chars, sizeof text.chars, "%.*g", is_whole ? 15 : 7, value);
        return text;
    }
    int last_place = (int)floor(log10(scale / 3)) - 2;
    if (fabs(value) < pow(10, last_place) / 2)
        value = 0; // not -0.000
    int first_place = (int)floor(log10(fmax(fabs(value), scale)));
    int digits = first_place - last_place < 16 ? first_place - last_place : 16;
    if (first_place < -4 || last_place > 4 || digits == 16)
        snprintf(text.chars, sizeof text.chars, "%.*e", digits, value);
    else
        snprintf(text.chars, sizeof text.chars, "%.*f", last_place < 0 ? -last_place : 0, value);
    return text;
}

size_t rows_per_field(const size_t *field_rows, size_t count, size_t max_rows) {
    for (size_t limit = 2; limit <= max_rows; limit++) {
        size_t rows = 0;
        for (size_t i = 0; i < count; i++)
            rows += min_size(field_rows[i], limit);
        if (rows > max_rows)
            return limit - 1;
    }
    return max_rows;
}

int text_width(const char *text) {
    int width = 0;
    for (; *text; text++)
        width += (*text & 0xC0) != 0x80;
    return width;
}

ShortText sheet_cell_text(CellText *cell_text, const Row *row, size_t column) {
    return isnan(row->values[column]) ? (ShortText){"-"} : cell_text(row, column);
}

bool sheet_print_table(Arena *arena, const Sheet *sheet, CellText *cell_text, FILE *out,
                       Error *err) {
    size_t name_width = 0, *widths;
    TRY(NEW(arena, widths, sheet->columns, err));
    for (size_t column = 0; column < sheet->columns; column++)
        widths[column] = strlen(sheet->column_names[column]);
    for (const Row *row = sheet->rows; row < sheet->rows + sheet->row_count; row++) {
        name_width = max_size(name_width, (size_t)text_width(row->name));
        for (size_t column = 0; column < sheet->columns; column++)
            widths[column] =
                max_size(widths[column], strlen(sheet_cell_text(cell_text, row, column).chars));
    }
    fprintf(out, "%*s", (int)name_width, "");
    for (size_t column = 0; column < sheet->columns; column++)
        fprintf(out, "  %*s", (int)widths[column], sheet->column_names[column]);
    fputc('\n', out);
    for (const Row *row = sheet->rows; row < sheet->rows + sheet->row_count; row++) {
        fprintf(out, "%s%*s", row->name, (int)name_width - text_width(row->name), "");
        for (size_t column = 0; column < sheet->columns; column++)
            fprintf(out, "  %*s", (int)widths[column],
                    sheet_cell_text(cell_text, row, column).chars);
        fputc('\n', out);
    }
    return true;
}

// A spreadsheet runs a cell that starts like a formula, even within quotes.
static const char *inert_text(Arena *arena, const char *text, Error *err) {
    return *text && strchr("=+-@\t\r", *text) ? arena_printf(arena, err, "'%s", text) : text;
}

void sheet_print_csv_heading(const Sheet *sheet, const Stack *stack, FILE *out) {
    for (int k = 0; k < stack->rank; k++)
        fprintf(out, "%s,", stack->axes[k].key);
    fputs("name", out);
    for (size_t column = 0; column < sheet->columns; column++)
        fprintf(out, ",%s", sheet->column_names[column]);
    fputc('\n', out);
}

bool sheet_print_csv_rows(Arena *arena, const Sheet *sheet, const Stack *stack, size_t layer,
                          FILE *out, Error *err) {
    const char *cells[MAX_STACKED_AXES];
    for (int k = 0; k < stack->rank; k++) {
        Value value = stack_value(stack, layer, k);
        TRY(cells[k] = value.type == VALUE_TEXT ? inert_text(arena, value.text, err)
                                                : value_text(arena, value, err));
    }
    for (const Row *row = sheet->rows; row < sheet->rows + sheet->row_count; row++) {
        const char *name = inert_text(arena, row->name, err);
        TRY(name);
        for (int k = 0; k < stack->rank; k++) {
            csv_fwrite(out, cells[k], strlen(cells[k]));
            fputc(',', out);
        }
        csv_fwrite(out, name, strlen(name));
        for (size_t column = 0; column < sheet->columns; column++) {
            fputc(',', out);
            if (!isnan(row->values[column]))
                fprintf(out, "%.17g", row->values[column]);
        }
        fputc('\n', out);
    }
    return true;
}

// Takes the value, which is NULL if building it failed.
static bool print_value(const char *before, json_t *value, FILE *out, Error *err) {
    char *text = json_dumps(value, JSON_ENCODE_ANY);
    json_decref(value);
    if (!text)
        return fail(err, "cannot write JSON: a label is not UTF-8, or memory ran out");
    fprintf(out, "%s%s", before, text);
    free(text);
    return true;
}

static json_t *row_json(const Sheet *sheet, const Row *row) {
    json_t *object = json_pack("{ss}", "name", row->name);
    for (size_t column = 0; column < sheet->columns; column++) {
        double value = row->values[column];
        if (json_object_set_new(object, sheet->column_names[column],
                                isfinite(value) ? json_real(value) : json_null()) != 0) {
            json_decref(object);
            return NULL;
        }
    }
    return object;
}

static bool print_members(json_t *head, FILE *out, Error *err) {
    const char *key;
    json_t *value;
    json_object_foreach(head, key, value) {
        fprintf(out, "\n  \"%s\": ", key);
        TRY(print_value("", json_incref(value), out, err));
        fputc(',', out);
    }
    return head || fail(err, "cannot write JSON: some text is not UTF-8, or memory ran out");
}

// A line at a time, since a tree of 100,000 rows would outweigh the rest of the summary.
bool sheet_print_json(const Sheet *sheet, json_t *head, const StringList *warnings, FILE *out,
                      Error *err) {
    fputc('{', out);
    TRY(print_members(head, out, err));
    fputs("\n  \"warnings\": [", out);
    for (size_t i = 0; i < warnings->count; i++)
        TRY(print_value(i ? ",\n    " : "\n    ", json_string(warnings->items[i]), out, err));
    fprintf(out, "%s],\n  \"quantities\": [", warnings->count ? "\n  " : "");
    for (size_t i = 0; i < sheet->row_count; i++)
        TRY(print_value(i ? ",\n    " : "\n    ", row_json(sheet, &sheet->rows[i]), out, err));
    fputs("\n  ]\n}\n", out);
    return true;
}
