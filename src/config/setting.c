#include "config/setting.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/files.h"
#include "base/parse.h"
#include "config/value.h"

static bool zero_is_auto(const Key *key) {
    return key->fallback && strcmp(key->fallback, "auto") == 0 && key->type != KEY_WORD;
}

static size_t automatic_count(const Key *key) {
    return key->low == 0 ? COUNT_AUTO : 0;
}

KeyValues setting_values(const Key *key) {
    static const char *const by_type[] = {
        [KEY_FRACTION] = "a number above 0 and below 1",
        [KEY_FRACTIONS] = "a rising list of numbers above 0 and below 1",
        [KEY_DURATION] = "a time, such as 45s, 90m, 1.5h, 2d or HH:MM:SS, or none",
        [KEY_SWITCH] = "yes or no",
        [KEY_TEXT] = "text",
        [KEY_INPUT_PATH] = "a path",
        [KEY_INPUT_PATHS] = "a list of paths",
    };
    KeyValues values;
    const char *or_auto = zero_is_auto(key) ? ", or auto" : "";
    if (key->words)
        snprintf(values.chars, sizeof values.chars, "%s%s",
                 key->type == KEY_ENTRIES || key->type == KEY_NAMES ? "" : "one of ", key->words);
    else if (key->type == KEY_NAMES)
        snprintf(values.chars, sizeof values.chars, "a list of names, or %s", key->fallback);
    else if (key->type == KEY_NUMBER && key->high)
        snprintf(values.chars, sizeof values.chars, "a number from 0 to %" PRIu64 "%s", key->high,
                 or_auto);
    else if (key->type == KEY_NUMBER)
        snprintf(values.chars, sizeof values.chars, "a number %s%s",
                 key->excludes_zero ? "above 0" : "from 0 up", or_auto);
    else if (key->high)
        snprintf(values.chars, sizeof values.chars,
                 "a whole number from %" PRIu64 " to %" PRIu64 "%s", key->low, key->high, or_auto);
    else
        snprintf(values.chars, sizeof values.chars, "%s%s", by_type[key->type], or_auto);
    return values;
}

// Word `index` of "a, b, c" and its length, which is 0 past the last.
static const char *word_at(const char *words, int index, size_t *length) {
    for (; index > 0; index--) {
        words += strcspn(words, ",");
        words += strspn(words, ", ");
    }
    *length = strcspn(words, ",");
    return words;
}

static bool parse_keyword(const char *text, const char *words, int *index) {
    for (*index = 0;; ++*index) {
        size_t length;
        const char *word = word_at(words, *index, &length);
        TRY(length > 0);
        if (strlen(text) == length && strncasecmp(text, word, length) == 0)
            return true;
    }
}

static bool is_in_range(const Key *key, double number) {
    return isfinite(number) && (key->excludes_zero ? number > 0 : number >= 0) &&
           (!key->high || number <= (double)key->high);
}

// The types that hold no free text.
static bool parse_plain(const Key *key, const char *text, void *member) {
    uint64_t count;
    switch (key->type) {
    case KEY_COUNT:
        TRY(parse_count(text, &count) && count >= key->low && count <= key->high);
        *(size_t *)member = (size_t)count;
        return true;
    case KEY_SEED:
        return parse_count(text, member);
    case KEY_FRACTION:
        return parse_number(text, member) && *(double *)member > 0 && *(double *)member < 1;
    case KEY_NUMBER:
        return parse_number(text, member) && is_in_range(key, *(double *)member);
    case KEY_DURATION:
        return parse_duration(text, member) &&
               !(key->needs_unit && parse_number(text, &(double){0}));
    case KEY_SWITCH:
        *(bool *)member = strcmp(text, "1") == 0;
        return *(bool *)member || strcmp(text, "0") == 0 || parse_truth(text, member);
    default:
        return parse_keyword(text, key->words, member);
    }
}

static bool read_plain(const Key *key, const Entry *entry, char *text, void *member, Error *err) {
    text[strcspn(text, ";#")] = '\0'; // here a comment needs no space before it
    if (parse_plain(key, text, member))
        return true;
    refuse(err, entry->origin, "%s must be %s, not '%.60s'", key->name, setting_values(key).chars,
           text);
    if (!key->words && isdigit((unsigned char)text[0]) &&
        strpbrk(text, key->high && key->type != KEY_NUMBER ? ",. _'" : ","))
        error_append(err, "; write numbers with a decimal point and no thousands separator");
    return false;
}

static bool read_fractions(Arena *arena, const Key *key, const Entry *entry, const char *text,
                           NumberList *numbers, Error *err) {
    StringList items = {0};
    TRY(value_split(arena, text, entry->origin, &items, err));
    for (size_t i = 0; i < items.count; i++) {
        double number, floor = i ? numbers->items[i - 1] : 0;
        if (!parse_number(items.items[i], &number) || !(number > floor && number < 1))
            return refuse(err, entry->origin,
                          "%s must be %s, as in 0.05, 0.5; '%.60s' does not fit", key->name,
                          setting_values(key).chars, items.items[i]);
        TRY(LIST_PUSH(arena, numbers, number, err));
    }
    return true;
}

static bool read_paths(Arena *arena, const Entry *entry, StringList *paths, Error *err) {
    TRY(value_split(arena, entry->value, entry->origin, paths, err));
    for (size_t i = 0; i < paths->count; i++)
        TRY(paths->items[i] = path_beside(arena, entry->relative_to, paths->items[i], err));
    return true;
}

void setting_clear(const Key *key, Config *config) {
    void *member = (char *)config + key->offset;
    if (key->type == KEY_NUMBER)
        *(double *)member = NAN;
    if (key->type == KEY_COUNT && zero_is_auto(key))
        *(size_t *)member = automatic_count(key);
}

bool setting_read(Arena *arena, const Key *key, const Entry *entry, Config *config, Error *err) {
    void *member = (char *)config + key->offset;
    char *text = value_unquote(arena, entry->value, strlen(entry->value), err);
    TRY(text);
    if (!*text)
        return refuse(err, entry->origin, "%s has no value; give %s", entry->name,
                      setting_values(key).chars);
    if (zero_is_auto(key) && strcasecmp(text, "auto") == 0) {
        setting_clear(key, config);
        return true;
    }
    switch (key->type) {
    case KEY_WORD:
        for (char *c = text; *c; c++)
            *c = (char)tolower((unsigned char)*c);
        return (*(const char **)member = text);
    case KEY_TEXT:
        return (*(const char **)member = text);
    case KEY_INPUT_PATH:
        return (key->fallback && strcasecmp(text, key->fallback) == 0) ||
               (*(const char **)member = path_beside(arena, entry->relative_to, text, err));
    case KEY_INPUT_PATHS:
        return read_paths(arena, entry, member, err);
    case KEY_FRACTIONS:
        return read_fractions(arena, key, entry, text, member, err);
    case KEY_NAMES:
        return (key->fallback && strcasecmp(text, key->fallback) == 0) ||
               value_split(arena, strpbrk(text, "\"'") ? entry->value : text, entry->origin, member,
                           err);
    case KEY_ENTRIES: {
        Entry kept = {strchr(entry->name, '.') + 1, text, entry->origin, entry->relative_to};
        kept.origin.line += (int)strspn(entry->value, "\n"); // it may start below its key
        return LIST_PUSH(arena, (EntryList *)member, kept, err);
    }
    default:
        return read_plain(key, entry, text, member, err);
    }
}

static bool write_path(Text *text, const char *path, const char *folder, Error *err) {
    if (path[0] != '/')
        TRY(path = arena_printf(text->arena, err, "%s/%s", folder, path));
    value_write(text, path, ",:");
    return true;
}

static bool write_entries(Text *text, const EntryList *entries, const char *folder, Error *err) {
    for (size_t i = 0; i < entries->count; i++) {
        const Entry *entry = &entries->items[i];
        text_printf(text, "%s = ", entry->name);
        if (entry_is_reference(entry)) {
            Reference reference;
            text_printf(text, "@");
            TRY(entry_reference(text->arena, entry, &reference, err) &&
                write_path(text, reference.path, folder, err));
            if (reference.part)
                text_printf(text, ":%s", reference.part);
        } else {
            value_write(text, entry->value, "");
        }
        text_printf(text, "\n");
    }
    return true;
}

static bool write_list(Text *text, const Key *key, const StringList *list, const char *folder,
                       Error *err) {
    for (size_t i = 0; i < list->count; i++) {
        text_printf(text, "%s", i ? ", " : "");
        if (key->type == KEY_INPUT_PATHS)
            TRY(write_path(text, list->items[i], folder, err));
        else
            value_write(text, list->items[i], ",");
    }
    return true;
}

// Writes nothing for a member that is unset.
static bool write_member(Text *text, const Key *key, const void *member, const char *folder,
                         Error *err) {
    size_t length;
    switch (key->type) {
    case KEY_COUNT:
        if (!zero_is_auto(key) || *(const size_t *)member != automatic_count(key))
            text_printf(text, "%zu", *(const size_t *)member);
        return true;
    case KEY_SEED:
        text_printf(text, "%" PRIu64, *(const uint64_t *)member);
        return true;
    case KEY_FRACTION:
        if (*(const double *)member != 0)
            text_printf(text, "%s", number_text(*(const double *)member).chars);
        return true;
    case KEY_FRACTIONS: {
        const NumberList *numbers = member;
        for (size_t i = 0; i < numbers->count; i++)
            text_printf(text, "%s%s", i ? ", " : "", number_text(numbers->items[i]).chars);
        return true;
    }
    case KEY_NUMBER:
        if (!isnan(*(const double *)member))
            text_printf(text, "%s", number_text(*(const double *)member).chars);
        return true;
    case KEY_DURATION:
        if (isfinite(*(const double *)member))
            text_printf(text, "%ss", number_text(*(const double *)member).chars);
        return true;
    case KEY_SWITCH:
        text_printf(text, "%s", *(const bool *)member ? "yes" : "no");
        return true;
    case KEY_KEYWORD: {
        const char *word = word_at(key->words, *(const int *)member, &length);
        text_append(text, word, length);
        return true;
    }
    case KEY_INPUT_PATHS:
    case KEY_NAMES:
        return write_list(text, key, member, folder, err);
    default: {
        const char *chars = *(const char *const *)member;
        if (chars && key->type == KEY_INPUT_PATH)
            return write_path(text, chars, folder, err);
        if (chars)
            value_write(text, chars, ",");
        return true;
    }
    }
}

bool setting_write(Text *text, const Key *key, const Config *config, const char *folder,
                   Error *err) {
    const void *member = (const char *)config + key->offset;
    if (key->type == KEY_ENTRIES)
        return write_entries(text, member, folder, err);
    Text value = {.arena = text->arena};
    TRY(write_member(&value, key, member, folder, err) && text_finish(&value, err));
    if (value.length || key->fallback)
        text_printf(text, "%s = %s\n", key->name, value.length ? value.chars : key->fallback);
    return true;
}
