#include "store/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/numbers.h"

enum { BLOCK_BYTES = 64 << 10 };

bool close_after(int descriptor, bool ok) {
    int problem = errno;
    bool closed = close(descriptor) == 0;
    if (!ok)
        errno = problem;
    return ok && closed;
}

bool sync_path(const char *path) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    return descriptor >= 0 && close_after(descriptor, fsync(descriptor) == 0 || errno == EINVAL);
}

bool rename_durably(const char *draft, const char *path) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", path);
    return sync_path(draft) && rename(draft, path) == 0 && sync_path(dirname(folder));
}

bool hash_stretch(const char *path, size_t first, size_t limit, uint64_t *hash) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    TRY(descriptor >= 0);
    struct stat status;
    ssize_t count = fstat(descriptor, &status);
    char block[BLOCK_BYTES];
    XXH3_state_t state;
    XXH3_64bits_reset(&state);
    limit = count == 0 ? min_size(limit, (size_t)status.st_size) : 0;
    for (; first < limit && (count = pread(descriptor, block, min_size(limit - first, sizeof block),
                                           (off_t)first)) > 0;
         first += (size_t)count)
        XXH3_64bits_update(&state, block, (size_t)count);
    *hash = XXH3_64bits_digest(&state);
    return close_after(descriptor, count >= 0);
}

// A transfer that falls short sets no errno, and nearly always means a full disk.
static bool was_whole(ssize_t moved, size_t wanted) {
    if (moved >= 0 && (size_t)moved != wanted)
        errno = ENOSPC;
    return (size_t)moved == wanted;
}

bool copy_stretch(int from, size_t from_offset, int to, size_t to_offset, size_t count) {
    char block[BLOCK_BYTES];
    for (size_t done = 0, length; done < count; done += length) {
        length = min_size(count - done, sizeof block);
        TRY(was_whole(pread(from, block, length, (off_t)(from_offset + done)), length));
        TRY(was_whole(pwrite(to, block, length, (off_t)(to_offset + done)), length));
    }
    return true;
}

static bool mirror(int from, int to, size_t limit) {
    struct stat source, target;
    TRY(fstat(from, &source) == 0 && fstat(to, &target) == 0);
    off_t length = (off_t)min_size(limit, (size_t)source.st_size);
    TRY(target.st_size >= length || ftruncate(to, length) == 0);
    char wanted[BLOCK_BYTES], found[BLOCK_BYTES];
    for (off_t at = 0; at < length; at += BLOCK_BYTES) {
        size_t count = min_size((size_t)(length - at), BLOCK_BYTES);
        TRY(was_whole(pread(from, wanted, count, at), count));
        TRY(was_whole(pread(to, found, count, at), count));
        TRY(memcmp(wanted, found, count) == 0 || was_whole(pwrite(to, wanted, count, at), count));
    }
    return true;
}

bool mirror_file(const char *from, const char *to, size_t limit) {
    int source = open(from, O_RDONLY | O_CLOEXEC);
    TRY(source >= 0);
    int target = open(to, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    return close_after(source, target >= 0 && close_after(target, mirror(source, target, limit)));
}

bool fail_to_write(const char *path, Error *err) {
    return fail(err, "cannot write '%s': %s; check that the disk has room", path, strerror(errno));
}
