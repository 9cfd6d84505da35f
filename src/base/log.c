#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>

static bool is_quiet, is_muted, line_is_open;

void log_set_quiet(bool quiet) {
    is_quiet = quiet;
}

bool log_is_quiet(void) {
    return is_quiet || is_muted;
}

bool log_set_muted(bool muted) {
    bool was_muted = is_muted;
    is_muted = muted;
    return was_muted;
}

void log_transient(const char *line) {
    if (line || line_is_open)
        fprintf(stderr, "\r%s\033[K", line ? line : "");
    line_is_open = line != NULL;
}

static void write_line(const char *prefix, const char *format, va_list arguments) {
    if (is_muted)
        return;
    log_transient(NULL);
    fputs(prefix, stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
}

void log_fact(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line("", format, arguments);
    va_end(arguments);
}

void log_note(const char *format, ...) {
    if (is_quiet)
        return;
    va_list arguments;
    va_start(arguments, format);
    write_line("", format, arguments);
    va_end(arguments);
}

void log_warning(Origin origin, const char *format, ...) {
    Error prefix;
    error_set(&prefix, STATUS_OK, origin, "warning: ");
    error_drop_excerpt(&prefix);
    va_list arguments;
    va_start(arguments, format);
    write_line(prefix.message, format, arguments);
    va_end(arguments);
}
