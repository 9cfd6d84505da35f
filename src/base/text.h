// Text built piece by piece. A failed allocation is remembered and reported once, by text_finish.
#pragma once

#include <stdarg.h>

#include "base/arena.h"

// Start with (Text){.arena = arena}.
typedef struct {
    Arena *arena;
    char *chars;
    size_t length, capacity;
    bool out_of_memory;
} Text;

void text_append(Text *text, const char *chars, size_t length);
void text_printf(Text *text, const char *format, ...) PRINTF_LIKE(2);
void text_vprintf(Text *text, const char *format, va_list arguments);

// The text so far, or NULL with `err` set.
MUST_USE const char *text_finish(const Text *text, Error *err);

// A quantity as people read it, for use within one expression: bytes_text(n).chars.
typedef struct {
    char chars[32];
} ShortText;

ShortText bytes_text(double bytes);
ShortText duration_text(double seconds);
