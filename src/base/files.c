#include "base/files.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"

// Deflate can expand a thousandfold, so a small file could otherwise keep a reader busy for hours.
enum { MAX_EXPANSION = 200, FREELY_EXPANDED_BYTES = 100000000 };

enum { CHUNK_BYTES = 1 << 16 };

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
    return refuse(err, (Origin){.file = path}, "this is not UTF-8 text; save it as UTF-8");
}

bool file_open(InputFile *file, const char *path, Origin named_at, Error *err) {
    *file = (InputFile){gzopen(path, "rb"), path, named_at};
    return file->stream || refuse_unreadable(path, named_at, errno, err);
}

// What closing would report of a file that was only read, file_check has reported.
void file_close(InputFile *file) {
    gzclose_r(file->stream);
}

bool file_check(const InputFile *file, Error *err) {
    int status, code = errno;
    gzerror(file->stream, &status);
    if (status == Z_ERRNO)
        return refuse_unreadable(file->path, file->named_at, code, err);
    if (status == Z_MEM_ERROR)
        return fail(err, "out of memory while reading '%s'", file->path);
    return status == Z_OK ||
           refuse(err, (Origin){.file = file->path},
                  "this gzip file is cut short or damaged; copy or compress it again");
}

bool file_read(InputFile *file, void *bytes, size_t room, size_t *count, Error *err) {
    *count = gzfread(bytes, 1, room, file->stream);
    return file_check(file, err);
}

bool file_measure(InputFile *file, size_t *bytes, Error *err) {
    struct stat status;
    if (stat(file->path, &status) != 0)
        return refuse_unreadable(file->path, file->named_at, errno, err);
    *bytes = (size_t)status.st_size;
    char chunk[CHUNK_BYTES];
    for (size_t count = !gzdirect(file->stream); count > 0;) {
        TRY(file_read(file, chunk, sizeof chunk, &count, err));
        *bytes = (size_t)gztell(file->stream);
        if (*bytes > FREELY_EXPANDED_BYTES && *bytes / MAX_EXPANSION > (size_t)status.st_size)
            return refuse(err, (Origin){.file = file->path},
                          "this gzip file expands past the limit of %d times its size; if that is "
                          "as meant, unpack it with gunzip",
                          MAX_EXPANSION);
    }
    return true;
}

static bool skip_byte_order_mark(InputFile *file, Error *err) {
    unsigned char start[3];
    size_t count;
    TRY(file_read(file, start, sizeof start, &count, err));
    if (count > 0 && start[0] >= 0xFE)
        return refuse_encoding(file->path, err);
    if (count == sizeof start && memcmp(start, "\xEF\xBB\xBF", count) == 0)
        return true;
    while (count > 0) // since a pipe cannot seek
        if (gzungetc(start[--count], file->stream) < 0)
            return fail(err, "cannot go back to the start of '%s'", file->path);
    return true;
}

bool file_open_text(InputFile *file, const char *path, Origin named_at, Error *err) {
    TRY(file_open(file, path, named_at, err));
    if (skip_byte_order_mark(file, err))
        return true;
    file_close(file);
    return false;
}

bool file_check_size(const char *path, size_t bytes, size_t limit, Error *err) {
    return bytes <= limit ||
           refuse(err, (Origin){.file = path}, "the file is larger than the limit of %s",
                  bytes_text((double)limit).chars);
}

static bool read_all(InputFile *file, size_t limit, Text *text, Error *err) {
    char chunk[CHUNK_BYTES];
    for (size_t count = 1; count > 0;) {
        TRY(file_read(file, chunk, sizeof chunk, &count, err));
        TRY(!memchr(chunk, 0, count) || refuse_encoding(file->path, err));
        TRY(file_check_size(file->path, text->length + count, limit, err));
        text_append(text, chunk, count);
        TRY(text_finish(text, err));
    }
    return true;
}

char *file_read_text(Arena *arena, const char *path, Origin named_at, size_t limit, Error *err) {
    InputFile file;
    if (!file_open_text(&file, path, named_at, err))
        return NULL;
    Arena scratch = {0};
    Text text = {.arena = &scratch};
    char *chars = read_all(&file, limit, &text, err)
                      ? arena_strndup(arena, text.chars, text.length, err)
                      : NULL;
    arena_free(&scratch);
    file_close(&file);
    return chars;
}
