#include "config/sweep_values.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/parse.h"
#include "config/sweep.h"
#include "config/value.h"

enum { MAX_DECIMALS = 22 }; // 10^22 is the last power of ten that a double holds exactly

typedef struct {
    Arena *arena;
    const Entry *line;
    size_t tasks; // of the lines before
    StringList *values;
    Error *err;
} Reader;

static bool check_room(const Reader *reader, double count) {
    return ((double)reader->values->count + count) * (double)reader->tasks <= MAX_TASKS ||
           refuse(reader->err, reader->line->origin,
                  "with %s the sweep has more tasks than the limit of %d", reader->line->name,
                  MAX_TASKS);
}

static bool add_value(const Reader *reader, const char *value) {
    return value && check_room(reader, 1) &&
           LIST_PUSH(reader->arena, reader->values, value, reader->err);
}

static char *trim(char *text) {
    for (size_t length = strlen(text); length > 0 && text[length - 1] == ' '; length--)
        text[length - 1] = '\0';
    return text + strspn(text, " ");
}

typedef struct {
    double first, last, step;
    bool has_step;
} Range;

// A range starts with a number and two dots, which a path such as ../2 does not.
static bool is_range(const char *item) {
    const char *dots = strstr(item, "..");
    return dots && dots > item && item + strspn(item, "+-.0123456789eE ") > dots &&
           !strchr(item, '/');
}

// Takes `text` apart in place.
static bool parse_range(char *text, Range *range) {
    char *last = strstr(text, ".."), *step = strcasestr(last, " step ");
    TRY(last[2] != '.');
    *last = '\0';
    *range = (Range){.step = 1, .has_step = step != NULL};
    if (step)
        *step = '\0';
    return parse_number(trim(text), &range->first) && parse_number(trim(last + 2), &range->last) &&
           (!step || parse_number(trim(step + strlen(" step ")), &range->step));
}

static bool is_whole_at(double number, double scale) {
    return fabs(number * scale) < 1e15 && round(number * scale) / scale == number;
}

// The power of ten that makes the range's numbers whole, or 0. Counting in such units gives 0.3
// where adding 0.1 three times does not.
static double scale_of(Range range) {
    double scale = 1;
    for (int decimals = 0; decimals <= MAX_DECIMALS; decimals++) {
        if (is_whole_at(range.first, scale) && is_whole_at(range.last, scale) &&
            is_whole_at(range.step, scale))
            return scale;
        scale *= 10;
    }
    return 0;
}

static const char *range_fault(Range range, double scale) {
    if (scale == 0)
        return "needs more than 15 digits; list its values";
    if (!range.has_step && scale > 1)
        return "needs a step, as in 0.1..0.5 step 0.1";
    if (range.step == 0 || (range.last - range.first) * range.step < 0)
        return "never reaches its end; write it as 1..10, or as 10..1 step -1";
    return NULL;
}

static bool add_range(const Reader *reader, const char *item) {
    char *parts = arena_strndup(reader->arena, item, strlen(item), reader->err);
    Range range;
    TRY(parts);
    if (!parse_range(parts, &range))
        return refuse(reader->err, reader->line->origin,
                      "'%.60s' is not a range; write it as 1..10, or as 0..1 step 0.25", item);
    double scale = scale_of(range);
    const char *fault = range_fault(range, scale);
    if (fault)
        return refuse(reader->err, reader->line->origin, "the range '%.60s' %s", item, fault);
    int64_t first = llround(range.first * scale), step = llround(range.step * scale);
    int64_t count = (llround(range.last * scale) - first) / step + 1;
    TRY(check_room(reader, (double)count));
    for (int64_t i = 0; i < count; i++)
        TRY(add_value(reader, arena_printf(reader->arena, reader->err, "%s",
                                           number_text((double)(first + i * step) / scale).chars)));
    return true;
}

// A copy on one line, without the space around it.
static char *tidy_copy(const Reader *reader, const char *text, size_t length) {
    char *copy = arena_strndup(reader->arena, text, length, reader->err);
    if (!copy)
        return NULL;
    for (char *c = copy; (c = strpbrk(c, "\n\t")); c++)
        *c = ' ';
    return trim(copy);
}

// The length of the list that starts here, with both brackets.
static bool measure_list(const Reader *reader, const char *text, size_t *length) {
    const char *end = text;
    int open = 0;
    do {
        open += (*end == '[') - (*end == ']');
        end += 1 + (open ? value_item_length(end + 1, ",[]") : strspn(end + 1, " \t\n"));
    } while (open && *end);
    *length = (size_t)(end - text);
    if (!open && (!*end || *end == ','))
        return true;
    return refuse(reader->err, reader->line->origin,
                  "write each list of %s in one pair of brackets, with commas between the lists, "
                  "as in [1, 2], [3, 4]",
                  reader->line->name);
}

static bool read_item(const Reader *reader, const char *text, size_t *length) {
    bool is_list = *text == '[';
    *length = value_item_length(text, ",");
    TRY(!is_list || measure_list(reader, text, length));
    const char *item = tidy_copy(reader, text, *length);
    TRY(item);
    // Rows in brackets make a table, which [data] reads with its outer brackets.
    if (is_list && item[1 + strspn(item + 1, " ")] != '[')
        TRY(item = tidy_copy(reader, item + 1, strlen(item) - 2));
    if (!*item)
        return refuse(reader->err, reader->line->origin, "value %zu of %s is empty",
                      reader->values->count + 1, reader->line->name);
    return !is_list && is_range(item) ? add_range(reader, item) : add_value(reader, item);
}

// "1,5, 2,5" may be two numbers or four.
static bool read_items(const Reader *reader, const char *text) {
    bool has_tight_comma = false, has_spaced_comma = false;
    for (size_t length; *text; text += strspn(text, " \t\n")) {
        TRY(read_item(reader, text, &length));
        text += length;
        if (*text != ',')
            break;
        has_tight_comma |= isdigit((unsigned char)text[-1]) && isdigit((unsigned char)text[1]);
        has_spaced_comma |= *++text == ' ';
    }
    return !has_tight_comma || !has_spaced_comma ||
           refuse(reader->err, reader->line->origin,
                  "in %s, only some commas have a space after them, so the others may be part of "
                  "a number or a list; use decimal points, and write lists as [1, 2], [3, 4]",
                  reader->line->name);
}

// Seeds are compared as counts, since a double cannot tell large ones apart.
const char *sweep_value_canonical(Arena *arena, const char *text, Error *err) {
    uint64_t count;
    double number;
    if (parse_count(text, &count))
        return arena_printf(arena, err, "%ju", (uintmax_t)count);
    if (parse_number(text, &number))
        return arena_printf(arena, err, "%s", number_text(number).chars);
    return text;
}

static int compare_texts(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool check_distinct(Arena *scratch, const Reader *reader) {
    size_t count = reader->values->count;
    const char **sorted;
    TRY(NEW(scratch, sorted, count, reader->err));
    for (size_t i = 0; i < count; i++) {
        const char *value = reader->values->items[i];
        TRY(value = value_unquote(scratch, value, strlen(value), reader->err));
        TRY(sorted[i] = sweep_value_canonical(scratch, value, reader->err));
    }
    qsort((void *)sorted, count, sizeof *sorted, compare_texts);
    for (size_t i = 1; i < count; i++)
        if (strcmp(sorted[i - 1], sorted[i]) == 0)
            return refuse(reader->err, reader->line->origin,
                          "%s has the value %.60s twice; remove one, or put brackets around "
                          "values that make one list",
                          reader->line->name, sorted[i]);
    return true;
}

bool sweep_values_read(Arena *arena, const Entry *line, size_t tasks, StringList *values,
                       Error *err) {
    Reader reader = {arena, line, tasks, values, err};
    const char *text = line->value + strspn(line->value, " \t\n");
    if (!*text)
        return refuse(err, line->origin, "%s has no values; give a list, or a range such as 1..10",
                      line->name);
    TRY(read_items(&reader, text));
    Arena scratch = {0};
    bool distinct = check_distinct(&scratch, &reader);
    arena_free(&scratch);
    return distinct;
}
