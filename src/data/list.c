// Values written in the configuration, with commas between them.
#include <ctype.h>
#include <string.h>

#include "base/log.h"
#include "config/value.h"
#include "data/input.h"

// "1,5, 2,5" may be two numbers or four. In a matrix, "1,0, 0,1" is the usual way to show rows.
static bool check_commas(const Array *array, const Entry *entry, Error *err) {
    if (!array->field)
        return true;
    bool has_spaced = array->field->rank <= 1 && strstr(entry->value, ", ");
    for (const char *c = entry->value + 1; (c = strchr(c, ',')); c++) {
        if (!isdigit((unsigned char)c[-1]) || !isdigit((unsigned char)c[1]))
            continue;
        if (has_spaced)
            return refuse(err, entry->origin,
                          "in %s, only some commas have a space after them, so the others may be "
                          "part of a number; use decimal points, and space all commas alike",
                          array->name);
        if (c[1] == '0' && isdigit((unsigned char)c[2]) && !array->field->marks.category)
            return refuse(
                err, entry->origin,
                "in %s, the comma before %.*s may be part of a number; use decimal points "
                "and no thousands separators, or put a space after each comma",
                array->name, (int)strspn(c + 1, "0123456789"), c + 1);
    }
    return true;
}

// Taken for one value, "1 2 3" would be reported as a length that disagrees with another.
static bool check_spaces(const Array *array, const Entry *entry, Error *err) {
    const char *text = entry->value;
    if (!array->field || array->field->marks.category ||
        !strpbrk(text + strspn(text, " \t\n"), " \t") || text[strspn(text, "+-0123456789.eE \t\n")])
        return true;
    return refuse(err, entry->origin,
                  "%s is '%.48s', which is not a number; put commas between values, and no space "
                  "inside one",
                  array->name, text);
}

// Only a label could swallow these; a number that does is refused.
static void warn_of_comment_in_label(const Array *array, const Entry *entry) {
    if (array->field && array->field->marks.category && !strpbrk(entry->value, "\"'") &&
        (strchr(entry->value, ';') || strstr(entry->value, "# ")))
        log_warning(
            entry->origin,
            "a label of %s holds ; or #; put commas between labels, and a space before a comment",
            array->name);
}

static void find_lines(Array *array, const char *text) {
    int line = array->origin.line;
    for (size_t i = 0; i < array->count; i++) {
        for (; isspace((unsigned char)*text); text++)
            line += *text == '\n';
        array->lines[i] = line;
        text += value_item_length(text, ",");
        text += *text == ',';
    }
}

bool list_read(Input *input, const Entry *entry, Error *err) {
    Array *array = &input->arrays.items[0];
    StringList items = {0};
    TRY(check_commas(array, entry, err));
    if (entry->value[0] == '[')
        return json_read_text(input, entry->value, entry->origin, err);
    TRY(check_spaces(array, entry, err));
    warn_of_comment_in_label(array, entry);
    TRY(value_split(input->arena, entry->value, entry->origin, &items, err));
    array->found = true;
    array->origin = entry->origin;
    array->shape_kind = SHAPE_FLAT;
    array->rank = 1;
    array->shape[0] = items.count;
    array->texts = items.items;
    TRY(array_count_values(array, err) && NEW(input->arena, array->lines, array->count, err));
    find_lines(array, entry->value);
    return true;
}
