#include "data/labels.h"

#include <iconv.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/parse.h"
#include "base/spelling.h"

// From here on, a double cannot tell neighbouring whole numbers apart.
static const double exact_limit = 0x1p53;

// Spellings of one number, such as 7 and 7.0, stay apart: 1.1 and 1.10 may be two versions.
static const char *label_of(const Cell *cell, ShortText *room) {
    if (cell->text)
        return cell->text;
    *room = number_text(cell->number == 0 ? 0 : cell->number);
    return room->chars;
}

static bool is_bare_na(const Cell *cell) {
    return cell->text && strcmp(cell->text, "NA") == 0 && !cell->is_quoted;
}

bool label_is_missing(const Cell *cell) {
    const char *text = cell->text;
    return is_bare_na(cell) ||
           (text ? !*text || word_among(text, "NaN null") : isnan(cell->number));
}

static bool check_label(const Cell *cell, const char *field, Error *err) {
    const char *text = cell->text;
    bool is_na = is_bare_na(cell);
    if (label_is_missing(cell))
        return refuse(err, cell->origin,
                      "a label of %s is %s, and a CATEGORY cannot be missing without the mark "
                      "MISSING; add that, or give it a name such as 'unknown'%s",
                      field, cell_text(cell).chars,
                      is_na ? ". If NA is its name, use a file that quotes text and not numbers"
                            : "");
    if (!text && fabs(cell->number) >= exact_limit)
        return refuse(err, cell->origin,
                      "a label of %s is %s, too large to be exact; store it as text", field,
                      cell_text(cell).chars);
    return true;
}

static bool set_order(Labels *labels, StringList order, Origin origin, Error *err) {
    labels->order = order;
    labels->codes = json_object();
    for (size_t i = 0; i < order.count; i++)
        if (json_object_set_new(labels->codes, order.items[i], json_integer((json_int_t)i)) != 0)
            return refuse(err, origin, "label %zu of %s is not UTF-8", i + 1, labels->size);
    return true;
}

bool labels_take_coding(Labels *labels, const Size *fitted, Error *err) {
    StringList order = {(const char **)fitted->labels, fitted->value, 0};
    if (!labels->order.count) {
        labels->is_fitted = true;
        return set_order(labels, order, fitted->origin, err);
    }
    bool agrees = order.count == labels->order.count;
    for (size_t i = 0; agrees && i < order.count; i++)
        agrees = strcmp(order.items[i], labels->order.items[i]) == 0;
    return agrees || refuse(err, fitted->origin,
                            "this fit coded the labels of %s otherwise than the model lists them; "
                            "list them as they were fitted",
                            labels->size);
}

bool labels_take_order(Labels *labels, const Field *field, Error *err) {
    if (labels->is_fitted)
        return true;
    StringList order = field->marks.order;
    bool agrees = !labels->order.count ||
                  (!field->marks.is_sorted && (!order.count || order.count == labels->order.count));
    for (size_t i = 0; agrees && i < order.count && i < labels->order.count; i++)
        agrees = strcmp(order.items[i], labels->order.items[i]) == 0;
    if (!agrees || (order.count && labels->is_sorted))
        return refuse(err, field->origin,
                      "this order of %s differs from that of an earlier field; state it only once",
                      labels->size);
    labels->is_sorted |= field->marks.is_sorted;
    return !order.count || labels->order.count || set_order(labels, order, field->origin, err);
}

static bool refuse_unlisted(const Labels *labels, const Cell *cell, const char *field, Error *err) {
    enum { SHOWN = 10 };
    if (labels->is_fitted)
        refuse(err, cell->origin, "a label of %s is %s, which the fit has not seen; it has", field,
               cell_text(cell).chars);
    else
        refuse(err, cell->origin,
               "a label of %s is %s, which CATEGORY(%s, ...) does not list; it has", field,
               cell_text(cell).chars, labels->size);
    for (size_t i = 0; i < labels->order.count && i < SHOWN; i++)
        error_append(err, "%s %s", i ? "," : "",
                     cell_text(&(Cell){.text = labels->order.items[i]}).chars);
    error_append(err, "%s. Correct the data, or %s", labels->order.count > SHOWN ? " and more" : "",
                 labels->is_fitted ? "have predict draw the effects of a new group"
                                   : "add the label");
    return false;
}

bool labels_add(Labels *labels, const Cell *cell, const char *field, Error *err) {
    ShortText room;
    const char *label = label_of(cell, &room);
    TRY(check_label(cell, field, err));
    if (json_object_get(labels->codes, label))
        return true;
    if (labels->order.count)
        return refuse_unlisted(labels, cell, field, err);
    json_t *as_utf8 = json_string(label);
    if (!as_utf8)
        return refuse(err, cell->origin, "a label of %s is not UTF-8; save the file as UTF-8",
                      field);
    json_decref(as_utf8);
    if (!labels->codes)
        *labels = (Labels){labels->size, json_object(), cell->origin, .field = field};
    return json_object_set_new(labels->codes, label, json_integer(0)) == 0 ||
           fail(err, "out of memory for the labels of %s", field);
}

typedef struct {
    const char *text;
    const char *plain; // without accents, for finding twins
    double number;
} Label;

static int by_bytes(const void *a, const void *b) {
    return strcmp(((const Label *)a)->text, ((const Label *)b)->text);
}

// Among numbers too long to differ as doubles, the bytes decide.
static int by_number(const void *a, const void *b) {
    double first = ((const Label *)a)->number, second = ((const Label *)b)->number;
    return first == second ? by_bytes(a, b) : first < second ? -1 : 1;
}

static int by_loose_spelling(const void *a, const void *b) {
    int order = compare_loosely(((const Label *)a)->plain, ((const Label *)b)->plain);
    return order ? order : by_bytes(a, b);
}

// `items` are in an order that puts such twins side by side.
static void warn_of_twins(const Labels *labels, const Label *items, size_t count, bool numeric) {
    for (const Label *label = items + 1; label < items + count; label++) {
        if (numeric ? label[-1].number == label->number && fabs(label->number) < exact_limit
                    : compare_loosely(label[-1].plain, label->plain) == 0) {
            log_warning((Origin){.file = labels->origin.file},
                        "%s and %s count as two labels of %s; if they are one, spell them alike",
                        cell_text(&(Cell){.text = label[-1].text}).chars,
                        cell_text(&(Cell){.text = label->text}).chars, labels->size);
            return;
        }
    }
}

// In CSV a comment takes a whole line, since `Plot #3` is a fair label. But `north # windy` beside
// `north` was meant as one.
static void warn_of_comments(const Labels *labels, const Label *items, size_t count) {
    for (const Label *label = items; label < items + count; label++) {
        char stem[256];
        const char *comment = strstr(label->text, " #");
        size_t length = comment ? (size_t)(comment - label->text) : 0;
        while (length && label->text[length - 1] == ' ')
            length--;
        if (!length || length >= sizeof stem)
            continue;
        snprintf(stem, sizeof stem, "%.*s", (int)length, label->text);
        if (json_object_get(labels->codes, stem)) {
            log_warning((Origin){.file = labels->origin.file},
                        "%s and %s count as two labels of %s; a comment needs a line of its own",
                        cell_text(&(Cell){.text = stem}).chars,
                        cell_text(&(Cell){.text = label->text}).chars, labels->size);
            return;
        }
    }
}

// Unicode has several ways to write Ö, which look alike and all give O. A script that ASCII cannot
// spell gives question marks, and is left as it is.
static bool spell_plainly(Arena *arena, iconv_t to_ascii, Label *label, Error *err) {
    char plain[256], *from = (char *)label->text, *to = plain;
    size_t left = strlen(from), room = sizeof plain - 1;
    bool is_whole = iconv(to_ascii, &from, &left, &to, &room) != SIZE_MAX;
    *to = '\0';
    return !is_whole || strchr(plain, '?') || strcmp(plain, label->text) == 0 ||
           (label->plain = arena_printf(arena, err, "%s", plain));
}

// iconv takes its spellings from the locale. A system without this one only loses a warning.
static bool spell_all_plainly(Arena *arena, Label *items, size_t count, Error *err) {
    for (size_t i = 0; i < count; i++)
        items[i].plain = items[i].text;
    locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    if (!unicode)
        return true;
    locale_t usual = uselocale(unicode);
    iconv_t to_ascii = iconv_open("ASCII//TRANSLIT", "UTF-8");
    bool ok = true;
    if ((intptr_t)to_ascii != -1) {
        for (size_t i = 0; ok && i < count; i++)
            ok = spell_plainly(arena, to_ascii, &items[i], err);
        iconv_close(to_ascii);
    }
    uselocale(usual);
    freelocale(unicode);
    return ok;
}

static void sort(const Labels *labels, Label *items, size_t count) {
    bool numeric = true;
    for (size_t i = 0; numeric && i < count; i++)
        numeric = parse_number(items[i].text, &items[i].number) && !isnan(items[i].number);
    qsort(items, count, sizeof *items, numeric ? by_number : by_loose_spelling);
    warn_of_twins(labels, items, count, numeric);
    warn_of_comments(labels, items, count);
    if (!numeric)
        qsort(items, count, sizeof *items, by_bytes);
}

bool labels_sort(Arena *arena, Labels *labels, StringList *sorted, Error *err) {
    Label *items;
    size_t count = 0;
    json_t *codes = labels->codes;
    if (labels->order.count) {
        *sorted = labels->order;
        return true;
    }
    TRY(NEW(arena, items, json_object_size(codes), err));
    for (void *at = json_object_iter(codes); at; at = json_object_iter_next(codes, at))
        TRY(items[count++].text = arena_printf(arena, err, "%s", json_object_iter_key(at)));
    TRY(spell_all_plainly(arena, items, count, err));
    sort(labels, items, count);
    for (size_t i = 0; i < count; i++) {
        json_integer_set(json_object_get(codes, items[i].text), (json_int_t)i);
        TRY(LIST_PUSH(arena, sorted, items[i].text, err));
    }
    return true;
}

bool labels_encode(const Labels *labels, Cell *cell, Error *err) {
    ShortText room;
    const json_t *code = json_object_get(labels->codes, label_of(cell, &room));
    if (!code)
        return refuse(err, cell->origin, "the file changed while it was being read");
    *cell = (Cell){.number = (double)json_integer_value(code), .origin = cell->origin};
    return true;
}

void labels_free(Labels *labels) {
    json_decref(labels->codes);
    labels->codes = NULL;
}
