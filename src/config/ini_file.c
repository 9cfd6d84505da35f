// inih cuts lines at 200 bytes, takes indentation for continuation and knows no quotes. So the
// reader gives it only "[section]" or "name =", and keeps the value for the handler.
#include "config/ini_file.h"

#include <ctype.h>
#include <hdf5.h>
#include <ini.h>
#include <string.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/log.h"
#include "base/numbers.h"
#include "base/parse.h"
#include "config/value.h"

enum { MAX_FILE_BYTES = 16000000, MAX_KEYS = 4096, MAX_NAME_BYTES = 128 };

typedef struct {
    Arena *arena;
    IniLineList *lines;
    Error *err;
    bool failed;
    char *rest;       // of the file
    const char *line; // the next that holds anything, without indentation; NULL at the end
    Origin origin;    // of that line
    IniLine pending;  // the value and origin of what inih was last given
    bool heading_due;
} Reader;

static bool advance(Reader *reader) {
    while (*reader->rest) {
        char *line = reader->rest;
        size_t length = strcspn(line, "\r\n");
        reader->rest += length + (line[length] != '\0') + !strncmp(line + length, "\r\n", 2);
        reader->origin.line++;
        if (length > INI_LINE_BYTES)
            return refuse(reader->err, reader->origin,
                          "the line is longer than the limit of 64 KiB; break it after a comma, "
                          "or move the values to a data file");
        line[length] = '\0';
        reader->line = line + strspn(line, " \t");
        if (!strchr(";#", reader->line[0]))
            return true;
    }
    reader->line = NULL;
    return true;
}

static bool is_heading(const char *line) {
    return line[0] == '[' && isalpha((unsigned char)line[1 + strspn(line + 1, " \t")]) &&
           line[strcspn(line, ",]")] != ','; // which is a row such as [NaN, 1]
}

// The length of "name =" or "name:", or 0 if the line starts with neither.
static size_t key_length(const char *line) {
    size_t length = strcspn(line, "=:,;#\"'[");
    return length > 0 && (line[length] == '=' || line[length] == ':') ? length + 1 : 0;
}

static bool measure(Reader *reader, const char *text, size_t *length) {
    if (!value_measure(text, length))
        return refuse(reader->err, reader->origin, "a quote is not closed on this line");
    size_t unquoted =
        min_size(strcspn(reader->line, "\"'"), (size_t)(text - reader->line) + *length);
    if (memmem(reader->line, unquoted, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)))
        return refuse(reader->err, reader->origin,
                      "the line has a no-break space; retype its spaces, or quote the value");
    return true;
}

// In "1, 2 ; 3, 4" the writer may have meant rows, or decimal commas. "1000 ; 500" is more often
// an earlier value.
static void warn_of_numbers_in_comment(const char *text, size_t length, Origin origin) {
    static const char numeric[] = "0123456789+-.eE,; \t";
    const char *comment = text + length + strspn(text + length, " \t");
    if (length > 0 && *comment == ';' && !text[strspn(text, numeric)] && text[length - 1] != ',' &&
        strpbrk(comment, "0123456789") && (strchr(text, ',') || strchr(comment + 1, ';')))
        log_warning(origin, "the numbers after ; are a comment; put commas between values, or "
                            "start the comment with #");
}

// Of a JSON array. Its strings, which are labels, seldom have brackets that do not match.
static int bracket_change(const char *text, size_t length) {
    int change = 0;
    for (size_t i = 0; i < length; i++)
        change += (text[i] == '[') - (text[i] == ']');
    return change;
}

// A value goes on while it is empty, ends with a comma or is an open array, unless a key or a
// heading follows.
static bool read_value(Reader *reader, const char *start) {
    Text value = {.arena = reader->arena};
    int open_brackets = 0;
    for (start += strspn(start, " \t");; start = reader->line) {
        size_t length;
        int line = reader->origin.line;
        TRY(measure(reader, start, &length));
        warn_of_numbers_in_comment(start, length, reader->origin);
        TRY(advance(reader));
        text_append(&value, start, length);
        if (open_brackets > 0 || *start == '[')
            open_brackets += bracket_change(start, length);
        if ((length > 0 && start[length - 1] != ',' && open_brackets <= 0) || !reader->line ||
            is_heading(reader->line) || key_length(reader->line))
            break;
        for (; line < reader->origin.line; line++)
            text_append(&value, "\n", 1);
    }
    reader->pending.value = text_finish(&value, reader->err);
    return reader->pending.value != NULL;
}

static bool read_heading(Reader *reader, size_t *length) {
    const char *line = reader->line;
    *length = strcspn(line, "]") + 1;
    if (!line[*length - 1] || !strchr(";#", line[*length + strspn(line + *length, " \t")]))
        return refuse(reader->err, reader->origin,
                      "a heading is [name] on a line of its own, not '%.60s'", line);
    reader->heading_due = true;
    return advance(reader);
}

static bool read_key(Reader *reader, size_t *length) {
    *length = key_length(reader->line);
    if (*length == 0)
        return refuse(reader->err, reader->origin,
                      "expected 'key = value' or '[section]', not '%.60s'; a comment starts with "
                      "; or #, and a list goes on to the next line only after a comma",
                      reader->line);
    return read_value(reader, reader->line + *length);
}

static bool read_statement(Reader *reader, char *buffer, size_t size) {
    const char *line = reader->line;
    size_t length;
    reader->pending = (IniLine){.origin = reader->origin};
    if (reader->lines->count == MAX_KEYS)
        return refuse(reader->err, reader->origin, "more keys than the limit of %d", MAX_KEYS);
    TRY(is_heading(line) ? read_heading(reader, &length) : read_key(reader, &length));
    const char *name = value_unquote(reader->arena, line, length - 1, reader->err);
    TRY(name);
    if (strlen(name) > MAX_NAME_BYTES)
        return refuse(reader->err, reader->pending.origin,
                      "the name is longer than the limit of %d bytes", MAX_NAME_BYTES);
    snprintf(buffer, size, "%s%c", name, line[length - 1]);
    return true;
}

static char *feed_inih(char *buffer, int size, void *stream) {
    Reader *reader = stream;
    if (reader->heading_due) { // inih reports a section only with a key: give it a nameless one
        reader->heading_due = false;
        snprintf(buffer, (size_t)size, "=");
        return buffer;
    }
    if (reader->failed || !reader->line)
        return NULL;
    reader->failed = !read_statement(reader, buffer, (size_t)size);
    return reader->failed ? NULL : buffer;
}

static bool keep_line(Reader *reader, const char *section, const char *name) {
    IniLine line = reader->pending;
    TRY(line.section = value_unquote(reader->arena, section, strlen(section), reader->err));
    if (line.value)
        TRY(line.name = arena_strndup(reader->arena, name, strlen(name), reader->err));
    return LIST_PUSH(reader->arena, reader->lines, line, reader->err);
}

static int take_from_inih(void *user, const char *section, const char *name, const char *value) {
    (void)value;
    Reader *reader = user;
    reader->failed = !keep_line(reader, section, name);
    return !reader->failed;
}

// Always false: improves the error of a file that is not text. A pipe cannot be read twice.
static bool point_to_summary(const char *path, Error *err) {
    struct stat status;
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || H5Fis_hdf5(path) <= 0)
        return false;
    return refuse(
        err, (Origin){.file = path},
        "this is an HDF5 file, not a configuration; to read a result, use simrun summary");
}

bool ini_file_read(Arena *arena, const char *path, IniLineList *lines, Error *err) {
    Reader reader = {.arena = arena, .lines = lines, .err = err, .origin = {.file = path}};
    reader.rest = file_read_text(arena, path, (Origin){0}, MAX_FILE_BYTES, err);
    if (!reader.rest)
        return point_to_summary(path, err);
    TRY(advance(&reader));
    int problem = ini_parse_stream(feed_inih, &reader, take_from_inih, &reader);
    TRY(!reader.failed);
    return problem == 0 || refuse(err, (Origin){.file = path}, "this is not an INI file");
}
