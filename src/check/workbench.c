#include "check/workbench.h"

#include <errno.h>
#include <ftw.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/numbers.h"

enum { OPEN_FOLDERS = 8 };

static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
static volatile sig_atomic_t caught;

static void note_signal(int number) {
    caught = number;
}

// Without SA_RESTART, so that a wait for a probe ends. What the caller ignores stays ignored.
static void handle_signals(void (*handler)(int)) {
    for (size_t i = 0; i < LENGTH(ending_signals); i++) {
        struct sigaction before, wanted = {.sa_handler = handler};
        if (sigaction(ending_signals[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(ending_signals[i], &wanted, NULL);
    }
}

bool workbench_is_interrupted(void) {
    return caught != 0;
}

bool workbench_open(Job *job, FILE *out, Workbench *bench, Error *err) {
    *bench = (Workbench){.arena = job->arena, .out = out, .job = job};
    const char *place = getenv("TMPDIR");
    place = place && *place ? place : P_tmpdir;
    char *pattern = arena_printf(job->arena, err, "%s/simrun-check-XXXXXX", place);
    TRY(pattern);
    handle_signals(note_signal);
    bench->folder = mkdtemp(pattern);
    return bench->folder || fail(err, "cannot make a folder in '%s': %s; set TMPDIR to another",
                                 place, strerror(errno));
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

void workbench_close(Workbench *bench) {
    fflush(bench->out); // before any message on standard error
    if (bench->folder && nftw(bench->folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) != 0)
        log_warning((Origin){0}, "cannot remove '%s': %s", bench->folder, strerror(errno));
    handle_signals(SIG_DFL);
    if (caught)
        raise(caught);
}

const Job *workbench_job(Workbench *bench, Precision precision) {
    if (precision == bench->job->config.device.precision)
        return bench->job;
    if (bench->other_state == OTHER_UNTRIED) {
        bench->other = (Job){.arena = bench->arena, .config = bench->job->config};
        bench->other.config.device.precision = precision;
        Error ignored;
        log_set_muted(true); // the first loading has given the warnings
        bench->other_state = job_load(&bench->other, &ignored) ? OTHER_LOADED : OTHER_REFUSED;
        log_set_muted(false);
    }
    return bench->other_state == OTHER_LOADED ? &bench->other : NULL;
}

const char *workbench_path(const Workbench *bench, const char *name, Error *err) {
    return arena_printf(bench->arena, err, "%s/%s", bench->folder, name);
}

bool workbench_pass_over(Workbench *bench, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(bench->out, format, arguments);
    va_end(arguments);
    bench->idle_parts++;
    return true;
}
