// The syntax of what follows the = of a line: quotes, comments, lists and references to files.
// Either kind of quote opens at the start of an item; inside, a doubled quote stands for one.
#pragma once

#include "base/text.h"
#include "config/config.h"

// The length of the one line `text` without its comment. False if a quote is not closed.
bool value_measure(const char *text, size_t *length);

// A copy without the space around it, nor the quotes if one pair holds all of it.
MUST_USE char *value_unquote(Arena *arena, const char *text, size_t length, Error *err);

// The length of a list's first item, up to any of the `separators` outside quotes.
size_t value_item_length(const char *text, const char *separators);

// Appends the unquoted items of a comma-separated list. A final comma is allowed.
MUST_USE bool value_split(Arena *arena, const char *text, Origin origin, StringList *items,
                          Error *err);

// Appends `item`, in quotes if it holds any of the characters in `special` or would be misread.
void value_write(Text *text, const char *item, const char *special);

// What `@path` or `@path:part` names.
typedef struct {
    const char *path; // as seen from the working directory
    const char *part; // or NULL
} Reference;

static inline bool entry_is_reference(const Entry *entry) {
    return entry->value[0] == '@';
}

MUST_USE bool entry_reference(Arena *arena, const Entry *entry, Reference *reference, Error *err);
