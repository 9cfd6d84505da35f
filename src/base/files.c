#include "base/files.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"

const char *path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_ending(const char *path) {
    const char *name = path_name(path), *dot = strrchr(name, '.');
    return dot && dot != name ? dot : name + strlen(name);
}

const char *path_beside(Arena *arena, const char *file, const char *path, Error *err) {
    if (!file || path[0] == '/')
        return path;
    return arena_printf(arena, err, "%.*s%s", (int)(path_name(file) - file), file, path);
}

bool is_same_file(const char *first, const char *second) {
    struct stat a, b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

static bool refuse_unreadable(const char *path, Origin named_at, int code, Error *err) {
    return refuse(err, named_at, "cannot read '%s': %s", path, strerror(code));
}

static bool refuse_encoding(const char *path, Error *err) {
    return refuse(err, (Origin){path, 0}, "this is not UTF-8 text; save it as UTF-8");
}

// Looks at one byte first, so that pipes, which cannot seek, lose nothing.
static bool skip_byte_order_mark(FILE *file, const char *path, Origin named_at, Error *err) {
    int first = fgetc(file);
    if (ferror(file))
        return refuse_unreadable(path, named_at, errno, err);
    if (first == 0xFF || first == 0xFE)
        return refuse_encoding(path, err);
    if (first != 0xEF) {
        ungetc(first, file);
        return true;
    }
    char rest[2];
    if (fread(rest, 1, 2, file) == 2 && memcmp(rest, "\xBB\xBF", 2) == 0)
        return true;
    return fseek(file, 0, SEEK_SET) == 0 || refuse_unreadable(path, named_at, errno, err);
}

FILE *file_open_text(const char *path, Origin named_at, Error *err) {
    FILE *file = fopen(path, "rb");
    if (!file) {
        refuse_unreadable(path, named_at, errno, err);
        return NULL;
    }
    if (skip_byte_order_mark(file, path, named_at, err))
        return file;
    fclose(file);
    return NULL;
}

static bool refuse_size(const char *path, size_t limit, Error *err) {
    return refuse(err, (Origin){path, 0}, "the file is larger than the limit of %s",
                  bytes_text((double)limit).chars);
}

// A pipe has no size until it has been read.
static bool read_all(FILE *file, const char *path, size_t limit, Text *text, Error *err) {
    struct stat status;
    if (fstat(fileno(file), &status) == 0 && status.st_size - ftello(file) > (off_t)limit)
        return refuse_size(path, limit, err);
    char chunk[1 << 16];
    for (size_t count; (count = fread(chunk, 1, sizeof chunk, file)) > 0;) {
        if (memchr(chunk, 0, count))
            return refuse_encoding(path, err);
        if (text->length + count > limit)
            return refuse_size(path, limit, err);
        text_append(text, chunk, count);
        TRY(text_finish(text, err));
    }
    return !ferror(file) || refuse_unreadable(path, (Origin){0}, errno, err);
}

char *file_read_text(Arena *arena, const char *path, Origin named_at, size_t limit, Error *err) {
    FILE *file = file_open_text(path, named_at, err);
    if (!file)
        return NULL;
    Arena scratch = {0};
    Text text = {.arena = &scratch};
    char *chars = read_all(file, path, limit, &text, err)
                      ? arena_strndup(arena, text.chars, text.length, err)
                      : NULL;
    arena_free(&scratch);
    fclose(file);
    return chars;
}
