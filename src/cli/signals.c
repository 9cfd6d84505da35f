// The signals are blocked and a thread waits for them, because handlers alone would not last:
// PoCL's compiler installs its own, which swallow SIGUSR1.
#include "cli/signals.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/numbers.h"
#include "engine/stop.h"

// Of the last two, Open MPI's launcher passes on SIGUSR2 and MPICH's SIGUSR1.
static const int stops[] = {SIGTERM, SIGINT, SIGUSR1, SIGUSR2};

// `timeout` sends each signal twice; a person takes longer than this to repeat one.
static const double ECHO_SECONDS = 0.5;

// A kernel that never ends must not make the process deaf.
static const double PATIENCE_SECONDS = 30;

static sigset_t watched;
static pthread_t watcher;
static int voice; // standard error, which is silenced while a model compiles

// For the threads that a library started before main.
static void pass_on(int number) {
    pthread_kill(watcher, number);
}

static void leave(const char *reason) {
    dprintf(voice,
            "simrun: %s; the same command resumes from the last checkpoint, if there is one\n",
            reason);
    _exit(STATUS_STOPPED);
}

// SIGUSR1 and SIGUSR2 are notices ahead of time, so they wait for as long as it takes.
static void *watch(void *unused) {
    double insisted = 0;
    for (;;) {
        int number = sigtimedwait(&watched, NULL, &(struct timespec){.tv_sec = 1});
        double waited = insisted ? clock_seconds() - insisted : 0;
        if (number == SIGINT && waited > ECHO_SECONDS)
            leave("stopped at once");
        if (waited > PATIENCE_SECONDS && !stop_is_saving())
            leave("stopped without waiting any longer for the device");
        if (number > 0)
            stop_request(number);
        if (number == SIGINT && !insisted && !log_is_quiet())
            dprintf(voice, "\nStopping at a checkpoint. Ctrl-C again stops at once.\n");
        if ((number == SIGINT || number == SIGTERM) && !insisted)
            insisted = clock_seconds();
    }
    return unused;
}

bool signals_listen(Error *err) {
    voice = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    sigemptyset(&watched);
    for (size_t i = 0; i < LENGTH(stops); i++)
        sigaddset(&watched, stops[i]);
    int code = pthread_sigmask(SIG_BLOCK, &watched, NULL);
    code = code ? code : pthread_create(&watcher, NULL, watch, NULL);
    if (code != 0)
        return fail(err, "cannot listen for signals: %s", strerror(code));
    for (size_t i = 0; i < LENGTH(stops); i++)
        signal(stops[i], pass_on);
    // Ctrl-C ends a `tee` of the log first, and the checkpoint must still be written.
    signal(SIGPIPE, SIG_IGN);
    return true;
}
