#include "store/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/files.h"
#include "base/log.h"
#include "base/text.h"

struct Destination {
    Arena *arena;
    const char *path, *folder, *lock_file, *working_file;
    Origin named_at;
    bool overwrite;
    bool keep_working_file; // it is whole, but could not be given its name
    int lock;               // a descriptor; negative when the folder is not ours
};

static bool refuse_place(const Destination *destination, const char *reason, Error *err) {
    return refuse(err, destination->named_at,
                  "cannot write '%s': %s; choose another place with -o or [output] file",
                  destination->path, reason);
}

// Publishing replaces whatever has the name, so that must be nothing more than a file.
static bool check_name(const Destination *destination, Error *err) {
    struct stat status;
    bool exists = stat(destination->path, &status) == 0;
    if (!*path_name(destination->path) || (exists && S_ISDIR(status.st_mode)))
        return refuse_place(destination, "it names a folder, not a file", err);
    if (exists && !S_ISREG(status.st_mode))
        return refuse_place(destination, "it is not an ordinary file", err);
    return true;
}

static bool is_still_named(int descriptor, const char *path) {
    struct stat held, named;
    return fstat(descriptor, &held) == 0 && stat(path, &named) == 0 &&
           held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

// Succeeds without the lock if a finishing run removed the folder meanwhile. The system drops a
// dead run's lock, so its folder is free to take.
static bool try_lock(Destination *destination, Error *err) {
    if (mkdir(destination->folder, 0777) != 0 && errno != EEXIST)
        return refuse_place(destination,
                            errno == ENOENT ? "its folder does not exist" : strerror(errno), err);
    int lock = open(destination->lock_file, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (lock < 0 && errno == ENOTDIR)
        return refuse(err, destination->named_at, "the file '%s' is in the way; move or remove it",
                      destination->folder);
    if (lock < 0)
        return errno == ENOENT || refuse_place(destination, strerror(errno), err);
    int problem = flock(lock, LOCK_EX | LOCK_NB) == 0 ? 0 : errno;
    if (problem == EWOULDBLOCK) {
        close(lock);
        return refuse(err, destination->named_at,
                      "another run is writing '%s'; wait for it, or choose another file with -o",
                      destination->path);
    }
    if (problem)
        log_warning(destination->named_at, "cannot lock '%s' (%s); aim no other run at '%s'",
                    destination->lock_file, strerror(problem), destination->path);
    if (is_still_named(lock, destination->lock_file))
        destination->lock = lock;
    else
        close(lock);
    return true;
}

static bool take_folder(Destination *destination, Error *err) {
    enum { ATTEMPTS = 8 };
    for (int attempt = 0; attempt < ATTEMPTS && destination->lock < 0; attempt++)
        TRY(try_lock(destination, err));
    if (destination->lock < 0)
        return refuse(err, destination->named_at, "cannot work in '%s'; remove it",
                      destination->folder);
    if (unlink(destination->working_file) == 0 || errno == ENOENT)
        return true;
    refuse_place(destination, strerror(errno), err);
    destination_release(destination);
    return false;
}

bool destination_claim(Arena *arena, const char *path, Origin named_at, bool overwrite,
                       Destination **destination, Error *err) {
    Destination *claim;
    TRY(NEW(arena, claim, 1, err));
    *claim = (Destination){
        .arena = arena,
        .path = path,
        .folder = arena_printf(arena, err, "%s.part", path),
        .lock_file = arena_printf(arena, err, "%s.part/lock", path),
        .working_file = arena_printf(arena, err, "%s.part/result.h5", path),
        .named_at = named_at,
        .overwrite = overwrite,
        .lock = -1,
    };
    TRY(claim->folder && claim->lock_file && claim->working_file);
    TRY(check_name(claim, err) && take_folder(claim, err));
    *destination = claim;
    return true;
}

const char *destination_working_file(const Destination *destination) {
    return destination->working_file;
}

static bool refuse_size(const Destination *destination, double bytes, const char *obstacle,
                        double room, Error *err) {
    return refuse(err, destination->named_at,
                  "'%s' would take %s, but %s %s; keep fewer draws or fields, or write elsewhere "
                  "with -o",
                  destination->path, bytes_text(bytes).chars, obstacle, bytes_text(room).chars);
}

bool destination_check_room(const Destination *destination, double bytes, Error *err) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY &&
        bytes > (double)limit.rlim_cur)
        return refuse_size(destination, bytes, "the limit on file size (ulimit -f) is",
                           (double)limit.rlim_cur, err);
    // Some network file systems report no size at all.
    struct statvfs disk;
    if (statvfs(destination->folder, &disk) != 0 || disk.f_blocks == 0)
        return true;
    double room = (double)disk.f_bavail * (double)disk.f_frsize;
    return bytes <= room || refuse_size(destination, bytes, "the disk has room for", room, err);
}

// False with errno set.
static bool sync_path(const char *path) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool synced = fsync(descriptor) == 0 || errno == EINVAL;
    return close(descriptor) == 0 && synced;
}

// "out.h5" gives "out.1.h5".
static const char *numbered_name(Arena *arena, const char *path, size_t number, Error *err) {
    const char *name = path_name(path), *dot = strrchr(name, '.');
    const char *ending = dot && dot != name ? dot : name + strlen(name);
    return arena_printf(arena, err, "%.*s.%zu%s", (int)(ending - path), path, number, ending);
}

// A second link keeps the earlier result under its own name too, until the new one replaces it.
static bool keep_earlier_result(const Destination *destination, Error *err) {
    const char *path = destination->path;
    struct stat status;
    if (destination->overwrite || lstat(path, &status) != 0)
        return true;
    for (size_t number = 1;; number++) {
        const char *name = numbered_name(destination->arena, path, number, err);
        TRY(name);
        if (lstat(name, &status) == 0)
            continue;
        bool linked = link(path, name) == 0;
        if (!linked && errno == EEXIST)
            continue;
        if (!linked && rename(path, name) != 0) // not every file system has hard links
            return fail(err, "cannot keep the earlier '%s' as '%s': %s", path, name,
                        strerror(errno));
        log_note("the earlier %s is now %s", path, name);
        return true;
    }
}

static bool give_name(const Destination *destination, Error *err) {
    TRY(check_name(destination, err) && keep_earlier_result(destination, err));
    return rename(destination->working_file, destination->path) == 0 ||
           fail(err, "cannot create '%s': %s", destination->path, strerror(errno));
}

bool destination_publish(Destination *destination, Error *err) {
    const char *parent = path_beside(destination->arena, destination->path, ".", err);
    TRY(parent);
    if (!sync_path(destination->working_file))
        return fail(err, "cannot write '%s': %s", destination->path, strerror(errno));
    if (!give_name(destination, err)) {
        destination->keep_working_file = true;
        err->status = STATUS_FAILED;
        error_append(err, "; the finished result is '%s'", destination->working_file);
        return false;
    }
    // The result is in place even if its folder cannot be opened to make the name durable.
    sync_path(parent);
    return true;
}

void destination_release(Destination *destination) {
    if (!destination || destination->lock < 0)
        return;
    if (!destination->keep_working_file)
        unlink(destination->working_file);
    unlink(destination->lock_file);
    // On NFS a folder cannot go while a file removed from it is open.
    close(destination->lock);
    destination->lock = -1;
    rmdir(destination->folder);
}
