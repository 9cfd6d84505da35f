#include "base/whole_file.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"

// In the file's own folder, since a rename cannot leave its file system.
static FILE *open_draft(const char *path, char *draft) {
    enum { ATTEMPTS = 1000 };
    FILE *file = NULL;
    errno = EEXIST;
    for (int attempt = 0; !file && errno == EEXIST && attempt < ATTEMPTS; attempt++) {
        errno = ENAMETOOLONG;
        if (snprintf(draft, PATH_MAX, "%.*s.simrun-draft.%d.%d", (int)(path_name(path) - path),
                     path, getpid(), attempt) < PATH_MAX)
            file = fopen(draft, "wbxe");
    }
    return file;
}

// Closes the file. False with errno set.
static bool fill(FILE *file, const char *bytes, size_t length) {
    bool ok = fwrite(bytes, 1, length, file) == length && fflush(file) == 0 &&
              (fsync(fileno(file)) == 0 || errno == EINVAL);
    int problem = errno;
    bool closed = fclose(file) == 0;
    if (!ok)
        errno = problem;
    return ok && closed;
}

// Unlike rename, link spares a file that has appeared meanwhile. Not every file system has it.
static bool give_new_name(const char *draft, const char *path) {
    if (link(draft, path) == 0)
        return unlink(draft) == 0;
    return errno != EEXIST && rename(draft, path) == 0;
}

static bool refuse_path(const char *path, const char *reason, Error *err) {
    return refuse(err, (Origin){0}, "cannot write '%s': %s", path, reason);
}

bool file_write_whole(const char *path, const char *bytes, size_t length, Error *err) {
    char target[PATH_MAX], draft[PATH_MAX];
    struct stat old;
    bool exists = lstat(path, &old) == 0;
    if (exists && (!realpath(path, target) || stat(target, &old) != 0))
        return refuse_path(path, "it is a link that leads nowhere", err);
    FILE *file = NULL;
    if (!exists || access(target, W_OK) == 0)
        file = open_draft(exists ? target : path, draft);
    if (!file)
        return refuse_path(path, strerror(errno), err);
    if (exists) // not every file system has permissions
        (void)!fchmod(fileno(file), old.st_mode & ACCESSPERMS);
    if (fill(file, bytes, length) &&
        (exists ? rename(draft, target) == 0 : give_new_name(draft, path)))
        return true;
    fail(err, "cannot write '%s': %s", path, strerror(errno));
    unlink(draft);
    return false;
}

bool file_starts_with(const char *path, const char *start) {
    FILE *file = fopen(path, "rbe");
    TRY(file);
    while (*start && getc(file) == (unsigned char)*start)
        start++;
    fclose(file);
    return !*start;
}
