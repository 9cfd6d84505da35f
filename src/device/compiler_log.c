#include "device/compiler_log.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"

enum { MAX_ERRORS = 5 };

typedef struct {
    size_t line; // of the joined source
    char *text;
} Diagnostic;

static void erase(char *from, size_t length) {
    memmove(from, from + length, strlen(from + length) + 1);
}

// Removes what the author never wrote: our renamings, and PoCL's.
static void restore_names(char *text) {
    static const char *const prefixes[] = {"simrun_model_", "simrun_call_", "_cl_", "__private "};
    for (size_t i = 0; i < LENGTH(prefixes); i++)
        for (char *at = text; (at = strstr(at, prefixes[i]));)
            erase(at, strlen(prefixes[i]));
}

// NVIDIA: "<kernel>:12:5: error: text". PoCL: "error: PATH:12:5: text", with " <Spelling=...>"
// before the last colon when a macro was involved.
static bool parse_error(char *line, Diagnostic *diagnostic) {
    char *mark = strstr(line, "error: ");
    TRY(mark);
    for (char *colon = strchr(line, ':'); colon; colon = strchr(colon + 1, ':')) {
        char *end;
        size_t number = strtoul(colon + 1, &end, 10);
        if (!isdigit((unsigned char)colon[1]) || *end != ':' || !isdigit((unsigned char)end[1]))
            continue;
        char *text = mark > end ? mark + strlen("error") : strstr(end, ": ");
        TRY(text);
        *diagnostic = (Diagnostic){number, text + strlen(": ")};
        return true;
    }
    return false;
}

// Where OpenCL C surprises someone who knows C.
static void add_remedy(const char *complaint, Error *report) {
    if (strstr(complaint, "changes address space"))
        error_append(report, ". Declare a pointer into Data as `global const`, and one into the "
                             "hook's other structs as `shared`; or pass a copy");
}

static bool is_authors(Origin origin) {
    return origin.file && !embedded_text(origin.file);
}

// An error in the author's file often sets off others in the code that follows it, so those are
// left out.
static void report_errors(const Diagnostic *errors, size_t count, const Source *source,
                          Text *report) {
    bool after_authors = false;
    Origin last = {0};
    for (size_t i = 0, shown = 0; i < count && shown < MAX_ERRORS; i++) {
        Origin origin = source_origin(source, errors[i].line);
        after_authors |= is_authors(origin);
        if ((after_authors && !is_authors(origin)) ||
            (shown && origin.file == last.file && origin.line == last.line))
            continue;
        Error one;
        refuse(&one,
               origin.file ? origin
                           : (Origin){.file = "generated code", .line = (int)errors[i].line},
               "%s", errors[i].text);
        add_remedy(errors[i].text, &one);
        text_printf(report, "%s%s", shown++ ? "\n" : "", one.message);
        last = origin;
    }
}

bool compiler_log_refuse(Arena *arena, char *log, const Source *source, Error *err) {
    restore_names(log);
    refuse(err, (Origin){0}, "the model does not compile:\n%s", log);

    LIST(Diagnostic) errors = {0};
    char *rest = log;
    for (char *line; (line = strsep(&rest, "\n"));) {
        Diagnostic diagnostic;
        if (!parse_error(line, &diagnostic))
            continue;
        TRY(LIST_PUSH(arena, &errors, diagnostic, err));
    }
    TRY(errors.count);
    Text report = {.arena = arena};
    report_errors(errors.items, errors.count, source, &report);
    const char *text = text_finish(&report, err);
    return text && refuse(err, (Origin){0}, "%s", text);
}
