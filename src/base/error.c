#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append(Error *err, const char *format, va_list arguments) {
    size_t used = strlen(err->message);
    vsnprintf(err->message + used, sizeof err->message - used, format, arguments);
}

void error_append(Error *err, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append(err, format, arguments);
    va_end(arguments);
}

void error_set(Error *err, Status status, Origin origin, const char *format, ...) {
    err->status = status;
    err->message[0] = '\0';
    if (origin.file && origin.line > 0)
        error_append(err, "%s:%d: ", origin.file, origin.line);
    else if (origin.file)
        error_append(err, "%s: ", origin.file);
    va_list arguments;
    va_start(arguments, format);
    append(err, format, arguments);
    va_end(arguments);
}
