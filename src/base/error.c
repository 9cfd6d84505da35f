#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/numbers.h"

// Of a long line, so many bytes on each side of the column are shown.
enum { SHOWN_BYTES = 100, EXCERPT_ROOM = 4 * SHOWN_BYTES };

// New words go before the excerpt.
static void append(Error *err, const char *format, va_list arguments) {
    char excerpt[EXCERPT_ROOM];
    size_t used = strlen(err->message) - err->excerpt_length;
    memcpy(excerpt, err->message + used, err->excerpt_length + 1);
    vsnprintf(err->message + used, sizeof err->message - used - err->excerpt_length, format,
              arguments);
    memcpy(err->message + strlen(err->message), excerpt, err->excerpt_length + 1);
}

void error_append(Error *err, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append(err, format, arguments);
    va_end(arguments);
}

static bool continues_character(char byte) {
    return (byte & 0xC0) == 0x80;
}

// The line, and a caret under the column. Tabs and other control characters show as spaces.
static void write_excerpt(Origin origin, Error *err) {
    const char *text = origin.text;
    size_t column = (size_t)origin.column;
    size_t first = max_size(strspn(text, " \t"), column - min_size(column, SHOWN_BYTES));
    size_t end = column + min_size(strcspn(text + column, "\r\n"), SHOWN_BYTES);
    while (first < column && continues_character(text[first]))
        first++;
    while (end > column && continues_character(text[end]))
        end--;
    char shown[2 * SHOWN_BYTES + 1] = "";
    int indent = 0;
    for (size_t i = first; i < end; i++) {
        shown[i - first] = *((unsigned char)text[i] < ' ' ? " " : &text[i]);
        indent += i < column && !continues_character(text[i]);
    }
    err->excerpt_length =
        (size_t)snprintf(err->message, EXCERPT_ROOM, "\n    %s\n    %*s^", shown, indent, "");
}

void error_set(Error *err, Status status, Origin origin, const char *format, ...) {
    err->status = status;
    err->message[0] = err->against_single[0] = '\0';
    err->excerpt_length = 0;
    if (origin.text)
        write_excerpt(origin, err);
    if (origin.file && origin.line > 0)
        error_append(err, "%s:%d: ", origin.file, origin.line);
    else if (origin.file)
        error_append(err, "%s: ", origin.file);
    va_list arguments;
    va_start(arguments, format);
    append(err, format, arguments);
    va_end(arguments);
}

bool error_blame_single(Error *err, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->against_single, sizeof err->against_single, format, arguments);
    va_end(arguments);
    return false;
}

void error_drop_excerpt(Error *err) {
    err->message[strlen(err->message) - err->excerpt_length] = '\0';
    err->excerpt_length = 0;
}
