// Paths, and the opening of the user's files.
#pragma once

#include <stdio.h>
#include <zlib.h>

#include "base/arena.h"

// What follows the last slash.
const char *path_name(const char *path);

// The name's last dot and what follows it, or else the end of the text.
const char *path_ending(const char *path);

// `path` as seen from the folder that holds `file`; unchanged if absolute or `file` is NULL.
MUST_USE const char *path_beside(Arena *arena, const char *file, const char *path, Error *err);

// Whether both paths lead to one existing file.
bool is_same_file(const char *first, const char *second);

// A file that is being read. zlib unpacks it if it is gzip, and passes any other through.
typedef struct {
    gzFile stream;
    const char *path;
    Origin named_at; // where the user named it
} InputFile;

// After success, call file_close. A text file opens past its byte-order mark.
MUST_USE bool file_open(InputFile *file, const char *path, Origin named_at, Error *err);
MUST_USE bool file_open_text(InputFile *file, const char *path, Origin named_at, Error *err);
void file_close(InputFile *file);

// `count` is less than `room` only at the end of the file.
MUST_USE bool file_read(InputFile *file, void *bytes, size_t room, size_t *count, Error *err);

// Tells a failure from the end of the file, after a read from its stream.
MUST_USE bool file_check(const InputFile *file, Error *err);

// The unpacked size. A gzip file is read to its end, which also tests its checksum.
MUST_USE bool file_measure(InputFile *file, size_t *bytes, Error *err);

MUST_USE bool file_check_size(const char *path, size_t bytes, size_t limit, Error *err);

// A whole text file of at most `limit` bytes, NUL-terminated.
MUST_USE char *file_read_text(Arena *arena, const char *path, Origin named_at, size_t limit,
                              Error *err);
