// A function that can fail returns false (or NULL) and fills the Error that its caller passed.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define PRINTF_LIKE(at) __attribute__((format(printf, at, at + 1)))
#define MUST_USE __attribute__((warn_unused_result))

// The process's exit statuses.
typedef enum {
    STATUS_OK = 0,
    STATUS_FAILED = 1,    // the run failed
    STATUS_BAD_INPUT = 2, // usage, configuration, model or data
    STATUS_STOPPED = 75,  // early, and ready to resume
} Status;

// A place in the user's input. Line 0 is the whole file; a NULL file is nowhere.
typedef struct {
    const char *file;
    int line;
    int column;       // bytes from the start of `text`
    const char *text; // the file from the start of that line on, for a message to show; or NULL
} Origin;

typedef struct {
    Status status;
    char message[8192];
    size_t excerpt_length;    // the message ends with so many bytes that show the user's line
    char against_single[256]; // why double precision may cure this; or empty
} Error;

void error_set(Error *err, Status status, Origin origin, const char *format, ...) PRINTF_LIKE(4);

// Continues the message, usually with a remedy that only the caller knows.
void error_append(Error *err, const char *format, ...) PRINTF_LIKE(2);

// Marks the error as one that double precision may cure. The reason completes "double, since".
// Returns false.
bool error_blame_single(Error *err, const char *format, ...) PRINTF_LIKE(2);

// The message without the user's line, for use within another.
void error_drop_excerpt(Error *err);

static inline bool error_result(void) {
    return false;
}

// All are false, as in `return fail(err, ...)`. A refusal is the input's fault, and its message
// starts with "file:line: ". Messages start in lower case and have no final full stop.
#define fail(err, ...) (error_set(err, STATUS_FAILED, (Origin){0}, __VA_ARGS__), error_result())
#define refuse(err, ...) (error_set(err, STATUS_BAD_INPUT, __VA_ARGS__), error_result())
#define stop_here(err, ...) \
    (error_set(err, STATUS_STOPPED, (Origin){0}, __VA_ARGS__), error_result())

// Passes a failure up from a function that holds nothing to release.
#define TRY(call)         \
    do {                  \
        if (!(call))      \
            return false; \
    } while (0)
