#include "check/probe.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "engine/run.h"

// In memory that both processes share.
typedef struct {
    const Probe *probe;
    bool has_compiled, has_ended;
    struct itimerval time_left; // while the compiler runs
    Verdict verdict;
} Exchange;

// The child

static Source annotated(const Probe *probe, const Source *plain) {
    Source source = source_new(plain->text.arena);
    const char *line = plain->text.chars;
    for (size_t i = 0; i < plain->lines.count; i++) {
        int length = (int)strcspn(line, "\n");
        source.origin = plain->lines.items[i];
        probe->annotate(&probe->job.model, line, &source);
        source_printf(&source, "%.*s\n", length, line);
        line += length + 1;
    }
    return source;
}

static bool set_timer(const struct itimerval *limit, struct itimerval *left, Error *err) {
    return setitimer(ITIMER_PROF, limit, left) == 0 ||
           fail(err, "cannot limit the model's time: %s", strerror(errno));
}

// The limit is for the model, and a GPU's compiler may take longer than that.
static bool before_build(void *context, Source *source, Text *options, Error *err) {
    Exchange *exchange = context;
    const Probe *probe = exchange->probe;
    exchange->has_compiled = true;
    if (probe->options)
        text_printf(options, " %s", probe->options);
    TRY(source_finish(source, err));
    if (probe->annotate)
        *source = annotated(probe, source);
    return set_timer(&(struct itimerval){0}, &exchange->time_left, err);
}

static bool after_build(void *context, Error *err) {
    return set_timer(&((Exchange *)context)->time_left, NULL, err);
}

// The device prints to standard output, so that goes to the parent, and `out` to the user.
static bool set_up_child(const Probe *probe, int to_parent, FILE **out, Error *err) {
    struct itimerval limit = {.it_value = {.tv_sec = probe->cpu_seconds}};
    int user = dup(STDOUT_FILENO);
    *out = user < 0 ? NULL : fdopen(user, "w");
    log_set_muted(!probe->logs);
    return (*out && dup2(to_parent, STDOUT_FILENO) >= 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 &&
            setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0 &&
            setitimer(ITIMER_PROF, &limit, NULL) == 0) ||
           fail(err, "cannot set up a process to run the model: %s", strerror(errno));
}

// The engine puts one of the model's files first in a message that blames it.
static void blame_model(const Job *job, Error *err) {
    for (size_t i = 0; i < job->model.files.count; i++) {
        const char *file = job->model.files.items[i].path;
        if (strncmp(err->message, file, strlen(file)) == 0 && err->message[strlen(file)] == ':')
            err->status = STATUS_BAD_INPUT;
    }
}

static void work_as_child(Exchange *exchange, int to_parent) {
    Verdict *verdict = &exchange->verdict;
    Job job = exchange->probe->job;
    job.started = clock_seconds();
    job.precision.is_auto = job.precision.may_change = false; // that is for the parent
    job.before_build = (BuildHook){before_build, after_build, exchange};
    FILE *out;
    if (!set_up_child(exchange->probe, to_parent, &out, &verdict->error) ||
        !exchange->probe->work(&job, out, &verdict->error)) {
        verdict->ending = job.build_options        ? PROBE_FAILED
                          : exchange->has_compiled ? PROBE_NOT_BUILT
                                                   : PROBE_NOT_PLANNED;
        blame_model(&job, &verdict->error);
    }
    job_close(&job);
    fflush(NULL);
    exchange->has_ended = true;
}

// The parent

// Reads what the model prints until the child ends.
static void watch(Workbench *bench, const Probe *probe, FILE *printed) {
    char *line = NULL;
    size_t room = 0;
    while (!workbench_is_interrupted() && getline(&line, &room, printed) > 0) {
        bench->model_prints = true;
        if (probe->echoes)
            fputs(line, bench->out);
    }
    free(line);
}

static void explain_death(const Exchange *exchange, int status, Verdict *verdict) {
    const Probe *probe = exchange->probe;
    Origin model = {.file = probe->job.config.model.file};
    int number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    verdict->ending = number == SIGPROF ? PROBE_UNFINISHED : PROBE_FAILED;
    if (number == SIGPROF)
        error_set(&verdict->error, STATUS_FAILED, model,
                  "a small run had not ended after %d s of processor time; look for an endless "
                  "loop, or check with smaller sizes",
                  probe->cpu_seconds);
    else if (exchange->has_compiled &&
             (number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL))
        refuse(
            &verdict->error, model,
            "the model crashed (%s); look for a pointer that is NULL or outlives its array, or a "
            "variable that is read before it is set",
            strsignal(number));
    else
        fail(&verdict->error, "the process that ran the model died (%s)",
             number ? strsignal(number) : "it exited early");
}

static bool attend(Workbench *bench, Exchange *exchange, pid_t child, FILE *printed,
                   Verdict *verdict, Error *err) {
    *verdict = (Verdict){PROBE_FAILED, {0}};
    watch(bench, exchange->probe, printed);
    if (workbench_is_interrupted())
        kill(child, SIGKILL);
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        kill(child, SIGKILL);
    if (exchange->has_ended)
        *verdict = exchange->verdict;
    else
        explain_death(exchange, status, verdict);
    return !workbench_is_interrupted() || fail(err, "interrupted");
}

static bool run_child(Workbench *bench, Exchange *exchange, Verdict *verdict, Error *err) {
    int ends[2];
    if (pipe(ends) != 0)
        return fail(err, "cannot make a pipe: %s", strerror(errno));
    fflush(NULL);
    FILE *printed = fdopen(ends[0], "r");
    pid_t child = printed ? fork() : -1;
    if (child == 0) {
        work_as_child(exchange, ends[1]);
        _exit(0);
    }
    bool started = child > 0 || fail(err, "cannot start a process: %s", strerror(errno));
    close(ends[1]);
    bool attended = started && attend(bench, exchange, child, printed, verdict, err);
    if (printed)
        fclose(printed);
    else
        close(ends[0]);
    return attended;
}

bool probe_run(Workbench *bench, const Probe *probe, Verdict *verdict, Error *err) {
    Exchange *exchange =
        mmap(NULL, sizeof *exchange, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (exchange == MAP_FAILED)
        return fail(err, "out of memory");
    exchange->probe = probe;
    bool ran = run_child(bench, exchange, verdict, err);
    munmap(exchange, sizeof *exchange);
    return ran;
}

bool probe_run_in_double(Workbench *bench,
                         bool (*set_up)(Workbench *, const Job *, Probe *, Error *), Probe *probe,
                         Verdict *verdict, Error *err) {
    const Job *wide = workbench_job(bench, PRECISION_DOUBLE);
    if (wide && wide != bench->job) {
        TRY(set_up(bench, wide, probe, err) && probe_run(bench, probe, verdict, err));
        if (verdict->ending != PROBE_NOT_PLANNED && verdict->ending != PROBE_NOT_BUILT)
            return true;
    }
    return set_up(bench, bench->job, probe, err) && probe_run(bench, probe, verdict, err);
}

bool verdict_require(const Verdict *verdict, Error *err) {
    if (verdict->ending != PROBE_PASSED)
        *err = verdict->error;
    return verdict->ending == PROBE_PASSED;
}

bool probe_whole_job(Job *job, FILE *out, Error *err) {
    (void)out;
    job->is_checked = true;
    return run_job(job, true, err);
}
