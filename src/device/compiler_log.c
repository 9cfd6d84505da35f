#include "device/compiler_log.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "base/spelling.h"

enum { MAX_ERRORS = 5, MAX_SHOWN_CHARS = 200 };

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

static bool has_word(const char *line, const char *word) {
    for (const char *at = line; (at = strstr(at, word));) {
        bool starts = at == line || !(isalnum((unsigned char)at[-1]) || at[-1] == '_');
        at += strlen(word);
        if (starts && !isalnum((unsigned char)*at) && *at != '_')
            return true;
    }
    return false;
}

static const char *ending_of(const char *name) {
    const char *last = strrchr(name, '_');
    return last ? last : "";
}

// One letter swapped, dropped or added. Another letter often makes another function, as in log1m
// for log1p, and so does another of the endings that say which function of a distribution it is.
static bool is_misspelling(const char *written, const char *offered) {
    size_t replaced = 0;
    for (size_t i = 0; strlen(written) == strlen(offered) && written[i]; i++)
        replaced += tolower((unsigned char)written[i]) != tolower((unsigned char)offered[i]);
    if (word_among(ending_of(written), "_cdf _lcdf _lccdf") &&
        strcmp(ending_of(written), ending_of(offered)) != 0)
        return false;
    bool is_density = word_among(ending_of(written), "_lpdf _lpmf") &&
                      word_among(ending_of(offered), "_lpdf _lpmf");
    return spelling_distance(written, offered) <= 1 && (replaced != 1 || is_density);
}

// The compiler offers any name that is near, such as weibull_lpdf for weibull_lccdf.
static void drop_far_suggestion(char *complaint) {
    enum { LONGEST = 127 };
    char written[LONGEST + 1], offered[LONGEST + 1], *offer = strstr(complaint, "; did you mean '");
    if (offer &&
        sscanf(complaint, "%*[^']'%127[^']'; did you mean '%127[^']", written, offered) == 2 &&
        !is_misspelling(written, offered))
        *offer = '\0';
}

// For the places where OpenCL C surprises someone who knows C.
static void add_remedy(const char *complaint, const char *line, Text *report) {
    static const char *const reserved[] = {"half",     "local",   "global",
                                           "constant", "private", "kernel"};
    if (strstr(complaint, "changes address space"))
        text_printf(report, "\n  Declare a pointer into Data as `global const`, and one into the "
                            "hook's other structs as `shared`; or pass a copy");
    if (!strstr(complaint, "cannot combine with previous") &&
        !strstr(complaint, "expected identifier"))
        return;
    for (size_t i = 0; i < LENGTH(reserved); i++) {
        if (has_word(line, reserved[i])) {
            text_printf(report, "\n  `%s` is a keyword here, so it cannot be a name", reserved[i]);
            return;
        }
    }
}

// The line as it was compiled, with macros expanded.
static bool show_line(Arena *arena, const Source *source, Diagnostic error, Text *report,
                      Error *err) {
    const char *line = source->text.chars;
    for (size_t i = 1; line && i < error.line; i++) {
        line = strchr(line, '\n');
        line = line ? line + 1 : NULL;
    }
    if (!line)
        return true;
    line += strspn(line, " ");
    char *shown = arena_strndup(arena, line, min_size(strcspn(line, "\n"), MAX_SHOWN_CHARS), err);
    TRY(shown);
    restore_names(shown);
    if (!strstr(shown, "_Static_assert"))
        text_printf(report, "\n    %s", shown);
    add_remedy(error.text, shown, report);
    return true;
}

static bool is_authors(Origin origin) {
    return origin.file && !embedded_text(origin.file);
}

// An error in the author's file often sets off others in the code that follows it, so those are
// left out.
static bool report_errors(Arena *arena, const Diagnostic *errors, size_t count,
                          const Source *source, Text *report, Error *err) {
    bool after_authors = false;
    Origin last = {0};
    for (size_t i = 0, shown = 0; i < count && shown < MAX_ERRORS; i++) {
        Origin origin = source_origin(source, errors[i].line);
        after_authors |= is_authors(origin);
        if ((after_authors && !is_authors(origin)) ||
            (shown && origin.file == last.file && origin.line == last.line))
            continue;
        text_printf(report, "%s%s:%d: %s", shown++ ? "\n" : "",
                    origin.file ? origin.file : "generated code",
                    origin.file ? origin.line : (int)errors[i].line, errors[i].text);
        TRY(show_line(arena, source, errors[i], report, err));
        last = origin;
    }
    return true;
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
        drop_far_suggestion(diagnostic.text);
        TRY(LIST_PUSH(arena, &errors, diagnostic, err));
    }
    TRY(errors.count);
    Text report = {.arena = arena};
    TRY(report_errors(arena, errors.items, errors.count, source, &report, err));
    const char *text = text_finish(&report, err);
    return text && refuse(err, (Origin){0}, "%s", text);
}
