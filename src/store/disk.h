// Files as plain bytes. Each function is false with errno set.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

// Waits until a file's bytes, or a folder's names, are on the disk.
MUST_USE bool sync_path(const char *path);

// Syncs `draft`, and gives it the name `path` in a way that outlasts a crash.
MUST_USE bool rename_durably(const char *draft, const char *path);

// XXH3 of the file's bytes from `first` up to `limit`.
MUST_USE bool hash_stretch(const char *path, size_t first, size_t limit, uint64_t *hash);

MUST_USE static inline bool hash_file(const char *path, size_t limit, uint64_t *hash) {
    return hash_stretch(path, 0, limit, hash);
}

// Makes `to` begin with the first `limit` bytes of `from`. It writes only the blocks that differ,
// so holes stay holes.
MUST_USE bool mirror_file(const char *from, const char *to, size_t limit);

// Copies `count` bytes from one open file to another, each at its own offset.
MUST_USE bool copy_stretch(int from, size_t from_offset, int to, size_t to_offset, size_t count);

// Closes the descriptor and returns `ok`, unless that fails. Keeps the errno of an earlier failure.
MUST_USE bool close_after(int descriptor, bool ok);

// Turns that errno into an error. Always false.
MUST_USE bool fail_to_write(const char *path, Error *err);
