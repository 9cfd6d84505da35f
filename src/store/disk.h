// Files as plain bytes. Each function is false with errno set.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

// Waits until a file's bytes, or a folder's names, are on the disk.
MUST_USE bool sync_path(const char *path);

// Syncs `draft`, and gives it the name `path` in a way that outlasts a crash.
MUST_USE bool rename_durably(const char *draft, const char *path);

// XXH3 of the file's first `limit` bytes.
MUST_USE bool hash_file(const char *path, size_t limit, uint64_t *hash);

// Makes `to` begin with the first `limit` bytes of `from`. It writes only the blocks that differ,
// so holes stay holes.
MUST_USE bool mirror_file(const char *from, const char *to, size_t limit);

// Turns that errno into an error. Always false.
MUST_USE bool fail_to_write(const char *path, Error *err);
