#include "data/cell.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/numbers.h"
#include "base/parse.h"

static bool is_missing(const char *text) {
    static const char *const words[] = {"", "NA", "N/A", "#N/A", "null"};
    for (size_t i = 0; i < LENGTH(words); i++)
        if (strcasecmp(text, words[i]) == 0)
            return true;
    return false;
}

bool cell_number(const Cell *cell, double *number) {
    *number = cell->number;
    if (!cell->text || parse_number(cell->text, number))
        return true;
    bool truth;
    *number = parse_truth(cell->text, &truth) ? (double)truth : NAN;
    return !isnan(*number) || is_missing(cell->text);
}

const char *decimal_mark(const char *text, bool *is_certain) {
    const char *whole = text + (*text == '-' || *text == '+'), *mark = whole;
    while (isdigit((unsigned char)*mark))
        mark++;
    if (*mark != '.' && *mark != ',')
        return NULL;
    const char *end = mark + 1;
    while (isdigit((unsigned char)*end))
        end++;
    if (*end && *end != 'e' && *end != 'E')
        return NULL;
    *is_certain = *end || end - mark != 4 || mark == whole || mark - whole > 3 || *whole == '0';
    return mark;
}

CellText cell_text(const Cell *cell) {
    enum { SHOWN_BYTES = 48 };
    CellText shown;
    if (!cell->text) {
        snprintf(shown.chars, sizeof shown.chars, "%s",
                 isnan(cell->number) ? "NaN" : number_text(cell->number).chars);
        return shown;
    }
    double number;
    const char *text = *cell->text ? cell->text : "empty";
    const char *quote = *cell->text && !parse_number(text, &number) ? "'" : "";
    int length = (int)strnlen(text, SHOWN_BYTES);
    while (length > 0 && (text[length] & 0xC0) == 0x80) // inside a UTF-8 character
        length--;
    snprintf(shown.chars, sizeof shown.chars, "%s%.*s%s%s", quote, length, text,
             text[length] ? "..." : "", quote);
    for (char *c = shown.chars; *c; c++)
        if (iscntrl((unsigned char)*c))
            *c = '?';
    return shown;
}

void cell_refuse(const Cell *cell, const Field *field, size_t index, Error *err) {
    Arena scratch = {0};
    const char *name = field_element_name(&scratch, field, index, err);
    refuse(err, cell->origin, "%s is %s", name ? name : field->name, cell_text(cell).chars);
    arena_free(&scratch);
}

static const char *why_not_a_number(const char *text) {
    for (const char *c = text; *c; c++)
        if ((unsigned char)*c > 0x7F)
            return "; it has a character outside ASCII, such as a typeset minus or no-break space";
    if (text[strspn(text, "+-0123456789.,;eE '_\t")])
        return "";
    if (strpbrk(text, " ;\t"))
        return "; put commas between values, and no space inside one";
    if (strpbrk(text, ",'_") || strchr(text, '.') != strrchr(text, '.'))
        return "; write it with a decimal point, and without thousands separators";
    return strpbrk(text, "eE") ? " that double precision can hold" : "";
}

static const struct {
    double low, high;
} ranges[] = {
    [SCALAR_INT] = {INT32_MIN, INT32_MAX},
    [SCALAR_UINT] = {0, UINT32_MAX},
    [SCALAR_CHAR] = {INT8_MIN, INT8_MAX},
    [SCALAR_UCHAR] = {0, UINT8_MAX},
    [SCALAR_BOOL] = {0, 1},
};

static bool field_holds(const Field *field, double number) {
    if (!scalar_is_real(field->type))
        return number >= ranges[field->type].low && number <= ranges[field->type].high &&
               number == floor(number);
    if (isnan(number))
        return field->marks.missing;
    return field->type == SCALAR_DOUBLE || isinf(number) || isfinite((float)number);
}

static void explain_misfit(const Field *field, double number, Error *err) {
    const char *type = scalar_name(field->type);
    if (isnan(number) && (scalar_is_real(field->type) || field->type == SCALAR_INT))
        error_append(err, "; give a number, or mark %s MISSING if it is in Data", field->name);
    else if (isnan(number))
        error_append(err,
                     "; give a number, since only a real or an int marked MISSING may lack one");
    else if (field->type == SCALAR_FLOAT)
        error_append(err, ", too large for single precision");
    else
        error_append(err, ", but its type, %s, holds whole numbers from %.0f to %.0f", type,
                     ranges[field->type].low, ranges[field->type].high);
}

static bool may_have_thousands(const Cell *cell) {
    bool is_certain;
    return cell->text && !cell->mark_is_decimal && decimal_mark(cell->text, &is_certain) &&
           !is_certain;
}

bool cell_store(const Cell *cell, const Field *field, size_t index, void *bytes, Error *err) {
    if (!scalar_is_real(field->type) && may_have_thousands(cell)) {
        cell_refuse(cell, field, index, err);
        error_append(
            err, ", which may have a thousands separator; write a whole number in digits alone");
        return false;
    }
    double number;
    bool is_number = cell_number(cell, &number);
    if (is_number && isnan(number) && field->type == SCALAR_INT && field->marks.missing)
        number = MISSING_INT;
    if (is_number && field_holds(field, number)) {
        scalar_store(field->type, (char *)bytes + field_offset(field, index), number);
        return true;
    }
    cell_refuse(cell, field, index, err);
    if (is_number)
        explain_misfit(field, number, err);
    else
        error_append(err, ", which is not a number%s", why_not_a_number(cell->text));
    if (is_number && field->type == SCALAR_FLOAT && !isnan(number))
        error_blame_single(err, "single cannot hold %g, which is in %s", number, field->name);
    if (!is_number && field->type == SCALAR_BOOL)
        error_append(err, "; write TRUE, FALSE, 1 or 0");
    if (!is_number && field->type == SCALAR_INT && isalpha((unsigned char)cell->text[0]))
        error_append(err, "; to read labels, mark %s CATEGORY in the model", field->name);
    return false;
}

static const char *skip_space(const char *text) {
    for (;;) {
        text += strspn(text, " \t\r\n");
        if (strncmp(text, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)) != 0)
            return text;
        text += strlen(NO_BREAK_SPACE);
    }
}

static int next_loose_character(const char **text) {
    const char *after_space = skip_space(*text);
    if (after_space != *text || !*after_space) {
        *text = after_space;
        return *after_space ? '_' : 0;
    }
    int c = (unsigned char)*(*text)++;
    if (c == '.' && !*skip_space(*text))
        return 0;
    return c == '.' || c == '-' ? '_' : tolower(c);
}

int compare_loosely(const char *a, const char *b) {
    a = skip_space(a);
    b = skip_space(b);
    for (;;) {
        int from_a = next_loose_character(&a), from_b = next_loose_character(&b);
        if (from_a != from_b || from_a == 0)
            return from_a - from_b;
    }
}
