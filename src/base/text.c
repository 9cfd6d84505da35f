#include "base/text.h"

#include <stdio.h>
#include <string.h>

#include "base/numbers.h"

static bool make_room(Text *text, size_t extra) {
    if (text->out_of_memory || text->length + extra < text->capacity)
        return !text->out_of_memory;
    Error ignored;
    size_t capacity = 2 * (text->length + extra) + 64;
    char *chars = arena_alloc(text->arena, capacity, 1, &ignored);
    text->out_of_memory = !chars;
    TRY(chars);
    if (text->length)
        memcpy(chars, text->chars, text->length);
    text->chars = chars;
    text->capacity = capacity;
    return true;
}

void text_append(Text *text, const char *chars, size_t length) {
    if (!length || !make_room(text, length))
        return;
    memcpy(text->chars + text->length, chars, length);
    text->length += length;
    text->chars[text->length] = '\0';
}

void text_vprintf(Text *text, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    size_t length = (size_t)vsnprintf(NULL, 0, format, again);
    va_end(again);
    if (!make_room(text, length))
        return;
    vsnprintf(text->chars + text->length, length + 1, format, arguments);
    text->length += length;
}

void text_printf(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(text, format, arguments);
    va_end(arguments);
}

const char *text_finish(const Text *text, Error *err) {
    if (text->out_of_memory) {
        fail(err, "out of memory while building a text of %zu bytes", text->length);
        return NULL;
    }
    return text->chars ? text->chars : "";
}

ShortText bytes_text(double bytes) {
    static const char *const units[] = {"bytes", "kB", "MB", "GB", "TB", "PB", "EB"};
    size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < LENGTH(units); unit++)
        bytes /= 1000;
    ShortText text;
    snprintf(text.chars, sizeof text.chars, "%.3g %s", bytes, units[unit]);
    return text;
}

ShortText duration_text(double seconds) {
    ShortText text;
    if (seconds < 100)
        snprintf(text.chars, sizeof text.chars, "%.*f s", seconds < 10 ? 2 : 0, seconds);
    else if (seconds < 6000)
        snprintf(text.chars, sizeof text.chars, "%.0f min", seconds / 60);
    else
        snprintf(text.chars, sizeof text.chars, "%.1f h", seconds / 3600);
    return text;
}
