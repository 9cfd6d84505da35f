#include "config/value.h"

#include <ctype.h>
#include <string.h>

#include "base/files.h"

static bool is_space(char c) {
    return isspace((unsigned char)c);
}

static bool is_quote(char c) {
    return c == '"' || c == '\'';
}

// The length, with both quotes, of the quoted text that starts here; 0 if there is none.
static size_t quoted_length(const char *text) {
    if (!is_quote(text[0]))
        return 0;
    for (size_t i = 1; text[i]; i++)
        if (text[i] == text[0] && text[++i] != text[0])
            return i;
    return 0;
}

bool value_measure(const char *text, size_t *length) {
    bool item_starts = true;
    size_t i = 0;
    while (text[i] && !(strchr(";#", text[i]) && (i == 0 || is_space(text[i - 1])))) {
        size_t step = item_starts && is_quote(text[i]) ? quoted_length(text + i) : 1;
        TRY(step > 0);
        if (!is_space(text[i]))
            item_starts = strchr(",@:[", text[i]) != NULL;
        i += step;
    }
    while (i > 0 && is_space(text[i - 1]))
        i--;
    *length = i;
    return true;
}

char *value_unquote(Arena *arena, const char *text, size_t length, Error *err) {
    for (; length > 0 && is_space(text[0]); length--)
        text++;
    while (length > 0 && is_space(text[length - 1]))
        length--;
    char *copy = arena_strndup(arena, text, length, err);
    if (!copy || length == 0 || quoted_length(copy) != length)
        return copy;
    size_t kept = 0;
    for (size_t i = 1; i < length - 1; i += 1 + (text[i] == text[0]))
        copy[kept++] = text[i];
    copy[kept] = '\0';
    return copy;
}

size_t value_item_length(const char *text, const char *separators) {
    size_t space = strspn(text, " \t\n"), quoted = quoted_length(text + space);
    size_t skipped = quoted ? space + quoted : 0;
    return skipped + strcspn(text + skipped, separators);
}

bool value_split(Arena *arena, const char *text, Origin origin, StringList *items, Error *err) {
    while (*text) {
        size_t length = value_item_length(text, ",");
        const char *item = value_unquote(arena, text, length, err);
        TRY(item && LIST_PUSH(arena, items, item, err));
        if (!*item)
            return refuse(err, origin, "item %zu of the list is empty", items->count);
        text += length + (text[length] == ',');
    }
    return true;
}

void value_write(Text *text, const char *item, const char *special) {
    size_t length = strlen(item), read_back;
    if (length > 0 && !strpbrk(item, special) && !is_space(item[0]) &&
        value_measure(item, &read_back) && read_back == length && quoted_length(item) != length) {
        text_append(text, item, length);
        return;
    }
    text_printf(text, "\"");
    for (size_t i = 0; i < length; i++)
        text_printf(text, "%s%c", item[i] == '"' ? "\"" : "", item[i]);
    text_printf(text, "\"");
}

bool entry_reference(Arena *arena, const Entry *entry, Reference *reference, Error *err) {
    const char *text = entry->value + 1;
    size_t length = value_item_length(text, ":");
    const char *path = value_unquote(arena, text, length, err);
    TRY(path);
    const char *part = text[length] ? text + length + 1 : NULL;
    if (!*path || (part && !*part))
        return refuse(err, entry->origin, "write @FILE or @FILE:NAME for %s, not '%.80s'",
                      entry->name, entry->value);
    *reference = (Reference){path_beside(arena, entry->relative_to, path, err), part};
    return reference->path != NULL;
}
