// A library for LD_PRELOAD that makes things go wrong at an exact moment. It counts the calls that
// change a file in a .part folder, and obeys these variables:
//   FAULT_LOG     a file that receives a line for each: the call and the file's name
//   FAULT_AT      the number, from 1, of the call to strike before
//   FAULT_SIGNAL  the signal to send then; without it, the disk is full from then on
//   FAULT_NO_LOCKS  flock fails, as on some network file systems
//   FAULT_TICKS   the main thread's clock gains exactly a second at each reading
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static long setting(const char *name) {
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : 0;
}

static void log_call(const char *call, const char *path) {
    const char *log_path = getenv("FAULT_LOG");
    FILE *log = log_path ? fopen(log_path, "a") : NULL;
    if (!log)
        return;
    fprintf(log, "%s %s\n", call, strrchr(path, '/') + 1);
    fclose(log);
}

// Whether the disk is full.
static bool strikes(const char *call, const char *path) {
    static atomic_long calls;
    if (!strstr(path, ".part/"))
        return false;
    log_call(call, path);
    long number = ++calls, at = setting("FAULT_AT"), signal_number = setting("FAULT_SIGNAL");
    if (number == at && signal_number) {
        kill(getpid(), (int)signal_number);
        usleep(50000); // for the signal to arrive
    }
    return at && number >= at && !signal_number;
}

static bool strikes_file(const char *call, int descriptor) {
    char link[64], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    if (readlink(link, path, sizeof path - 1) < 0 || !strikes(call, path))
        return false;
    errno = ENOSPC;
    return true;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
ssize_t write(int descriptor, const void *bytes, size_t count) {
    return strikes_file("write", descriptor) ? -1 : REAL(write)(descriptor, bytes, count);
}

ssize_t pwrite(int descriptor, const void *bytes, size_t count, off_t at) {
    return strikes_file("write", descriptor) ? -1 : REAL(pwrite)(descriptor, bytes, count, at);
}

ssize_t pwrite64(int descriptor, const void *bytes, size_t count, off64_t at) {
    return pwrite(descriptor, bytes, count, at);
}

int ftruncate(int descriptor, off_t length) {
    return strikes_file("truncate", descriptor) ? -1 : REAL(ftruncate)(descriptor, length);
}

int ftruncate64(int descriptor, off64_t length) {
    return ftruncate(descriptor, length);
}

// A killed process loses nothing that it has written, so the tests need not wait for the disk.
int fsync(int descriptor) {
    return strikes_file("sync", descriptor) ? -1 : 0;
}

int rename(const char *from, const char *to) {
    strikes("rename", strstr(to, ".part/") ? to : from);
    return REAL(rename)(from, to);
}

int unlink(const char *path) {
    strikes("unlink", path);
    return REAL(unlink)(path);
}

int flock(int descriptor, int operation) {
    if (!setting("FAULT_NO_LOCKS"))
        return REAL(flock)(descriptor, operation);
    errno = ENOLCK;
    return -1;
}

int clock_gettime(clockid_t clock, struct timespec *now) {
    static time_t ticks;
    if (clock != CLOCK_MONOTONIC || !setting("FAULT_TICKS") || gettid() != getpid())
        return REAL(clock_gettime)(clock, now);
    *now = (struct timespec){.tv_sec = ++ticks};
    return 0;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
