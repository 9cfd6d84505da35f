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
#include "store/disk.h"
#include "store/reader.h"

struct Destination {
    Arena *arena;
    const char *path;
    Workplace place;
    Origin named_at;
    bool overwrite;
    bool keep_working_file; // it is whole, but could not be given its name
    bool is_locked, is_published;
    int lock, owner; // descriptors; negative until the folder is claimed, and taken over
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

static bool refuse_rival(const Destination *destination, Error *err) {
    return refuse(err, destination->named_at,
                  "another run is writing '%s'; wait for it, or choose another file with -o",
                  destination->path);
}

static bool is_still_named(int descriptor, const char *path) {
    struct stat held, named;
    return fstat(descriptor, &held) == 0 && stat(path, &named) == 0 &&
           held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

// Succeeds without the lock if a finishing run removed the folder meanwhile. The system drops a
// dead run's lock, so its folder is free to take.
static bool try_lock(Destination *destination, Error *err) {
    if (mkdir(destination->place.folder, 0777) != 0 && errno != EEXIST)
        return refuse_place(destination,
                            errno == ENOENT ? "its folder does not exist" : strerror(errno), err);
    int lock = open(destination->place.lock, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (lock < 0 && errno == ENOTDIR)
        return refuse(err, destination->named_at, "the file '%s' is in the way; move or remove it",
                      destination->place.folder);
    if (lock < 0)
        return errno == ENOENT || refuse_place(destination, strerror(errno), err);
    int problem = flock(lock, LOCK_EX | LOCK_NB) == 0 ? 0 : errno;
    if (problem == EWOULDBLOCK) {
        close(lock);
        return refuse_rival(destination, err);
    }
    destination->is_locked = !problem;
    if (problem)
        log_warning(destination->named_at,
                    "cannot lock '%s' (%s), so a later run aimed at '%s' would stop this one",
                    destination->place.lock, strerror(problem), destination->path);
    if (is_still_named(lock, destination->place.lock))
        destination->lock = lock;
    else
        close(lock);
    return true;
}

static bool take_folder(Destination *destination, Error *err) {
    enum { ATTEMPTS = 8 };
    for (int attempt = 0; attempt < ATTEMPTS && destination->lock < 0; attempt++)
        TRY(try_lock(destination, err));
    return destination->lock >= 0 ||
           refuse(err, destination->named_at, "cannot work in '%s'; remove it",
                  destination->place.folder);
}

bool destination_claim(Arena *arena, const char *path, Origin named_at, bool overwrite,
                       Destination **destination, Error *err) {
    Destination *claim;
    TRY(NEW(arena, claim, 1, err));
    *claim = (Destination){
        .arena = arena,
        .path = path,
        .named_at = named_at,
        .overwrite = overwrite,
        .lock = -1,
        .owner = -1,
    };
    const char *folder = arena_printf(arena, err, "%s.part", path);
    TRY(folder && workplace_name(arena, folder, &claim->place, err));
    TRY(check_name(claim, err) && take_folder(claim, err));
    *destination = claim;
    return true;
}

const Workplace *destination_workplace(const Destination *destination) {
    return &destination->place;
}

const char *destination_working_file(const Destination *destination) {
    return destination->place.result;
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
    if (statvfs(destination->place.folder, &disk) != 0 || disk.f_blocks == 0)
        return true;
    double room = (double)disk.f_bavail * (double)disk.f_frsize;
    struct stat written;
    if (stat(destination->place.result, &written) == 0)
        room += (double)written.st_blocks * S_BLKSIZE;
    return bytes <= room || refuse_size(destination, bytes, "the disk has room for", room, err);
}

typedef struct {
    const char *name, *folder;
} Spare;

// "out.h5" gives the first of "out.1.h5", "out.2.h5"... that neither a result nor a run has.
static bool find_spare_name(const Destination *destination, Spare *spare, Error *err) {
    const char *path = destination->path, *ending = path_ending(path);
    struct stat status;
    for (size_t number = 1;; number++) {
        TRY(spare->name = arena_printf(destination->arena, err, "%.*s.%zu%s", (int)(ending - path),
                                       path, number, ending));
        TRY(spare->folder = arena_printf(destination->arena, err, "%s.part", spare->name));
        if (lstat(spare->name, &status) != 0 && lstat(spare->folder, &status) != 0)
            return true;
    }
}

// The folder moves as one, so that no kill can part the result from its checkpoints.
static bool set_aside(Destination *destination, Error *err) {
    Spare spare;
    Workplace other;
    TRY(find_spare_name(destination, &spare, err));
    TRY(workplace_name(destination->arena, spare.folder, &other, err));
    if (rename(destination->place.folder, spare.folder) != 0)
        return fail(err, "cannot keep the earlier work in '%s': %s", spare.folder, strerror(errno));
    log_fact("The earlier work is now in %s", spare.folder);
    if (is_still_named(destination->owner, other.owner))
        unlink(other.owner);
    unlink(other.lock);
    close(destination->lock);
    destination->lock = -1;
    return take_folder(destination, err);
}

// An earlier owner that did not let go was killed, unless locks have failed to show that it lives.
// Then, and wherever it may be rewriting metadata, it is left a result file of its own.
static bool part_from_earlier_owner(const Destination *destination) {
    const Workplace *place = &destination->place;
    return (destination->is_locked && access(place->undo, F_OK) != 0) ||
           access(place->result, F_OK) != 0 ||
           (mirror_file(place->result, place->draft, SIZE_MAX) &&
            rename_durably(place->draft, place->result));
}

bool destination_take_over(Destination *destination, OldWork old_work, Error *err) {
    const Workplace *place = &destination->place;
    TRY(old_work != OLD_WORK_SET_ASIDE || set_aside(destination, err));
    if (destination->owner >= 0)
        close(destination->owner);
    destination->owner = -1;
    bool had_owner = unlink(place->owner) == 0;
    if (had_owner || errno == ENOENT)
        destination->owner = open(place->owner, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (destination->owner < 0 && errno == EEXIST)
        return refuse_rival(destination, err);
    bool is_ready =
        destination->owner >= 0 && workplace_remove_drafts(place) &&
        (old_work == OLD_WORK_CONTINUED ? !had_owner || part_from_earlier_owner(destination)
                                        : workplace_clear(place));
    return is_ready || refuse_place(destination, strerror(errno), err);
}

bool destination_check_owner(const Destination *destination, Error *err) {
    return is_still_named(destination->owner, destination->place.owner) ||
           fail(err,
                "another run has taken '%s' over, or the folder was removed; this run stops here",
                destination->place.folder);
}

static bool holds_result(const Destination *destination) {
    Reader *reader = NULL;
    Error ignored;
    bool opened = reader_open(destination->arena, destination->path, &reader, &ignored);
    reader_close(reader);
    return opened;
}

// A second link keeps the earlier result under its own name too, until the new one replaces it. A
// file that simrun did not write is kept even by --overwrite.
static bool keep_earlier_result(const Destination *destination, Error *err) {
    const char *path = destination->path;
    struct stat status;
    if (lstat(path, &status) != 0 || (destination->overwrite && holds_result(destination)))
        return true;
    Spare spare;
    bool linked;
    do {
        TRY(find_spare_name(destination, &spare, err));
        linked = link(path, spare.name) == 0;
    } while (!linked && errno == EEXIST);
    if (!linked && rename(path, spare.name) != 0) // not every file system has hard links
        return fail(err, "cannot keep the earlier '%s' as '%s': %s", path, spare.name,
                    strerror(errno));
    log_note("the earlier %s is now %s", path, spare.name);
    return true;
}

static bool give_name(const Destination *destination, Error *err) {
    TRY(check_name(destination, err) && keep_earlier_result(destination, err));
    return rename(destination->place.result, destination->path) == 0 ||
           fail(err, "cannot create '%s': %s", destination->path, strerror(errno));
}

bool destination_publish(Destination *destination, Error *err) {
    const char *parent = path_beside(destination->arena, destination->path, ".", err);
    TRY(parent && destination_check_owner(destination, err));
    if (!sync_path(destination->place.result))
        return fail(err, "cannot write '%s': %s", destination->path, strerror(errno));
    TRY(destination_check_owner(destination, err)); // the sync may have taken minutes
    if (!give_name(destination, err)) {
        destination->keep_working_file = true;
        err->status = STATUS_FAILED;
        error_append(err, "; the finished result is '%s'", destination->place.result);
        return false;
    }
    // The result is in place even if its folder cannot be opened to make the name durable.
    (void)!sync_path(parent);
    destination->is_published = true;
    return true;
}

void destination_release(Destination *destination) {
    if (!destination || destination->lock < 0)
        return;
    const Workplace *place = &destination->place;
    bool is_of_use = destination->keep_working_file || workplace_has_checkpoint(place);
    if (is_still_named(destination->owner, place->owner)) {
        if (destination->is_published || !is_of_use)
            (void)!workplace_clear(place);
        unlink(place->owner);
    }
    unlink(place->draft);
    unlink(place->successor);
    unlink(place->lock);
    // On NFS a folder cannot go while a file removed from it is open.
    if (destination->owner >= 0)
        close(destination->owner);
    close(destination->lock);
    destination->lock = -1;
    rmdir(destination->place.folder);
}
