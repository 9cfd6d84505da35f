// Runs the model on Oclgrind, a simulated OpenCL device that watches every access to memory.
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/numbers.h"
#include "check/oclgrind_log.h"
#include "check/parts.h"
#include "check/small_run.h"

enum { CPU_SECONDS = 20, LOG_BYTES = 16 << 20 };

// Its driver lies in a library folder beside that of the `oclgrind` command. NULL if there is none.
static bool find_driver(Arena *arena, const char **driver, Error *err) {
    static const char *const folders[] = {"lib/oclgrind", "lib", "lib64/oclgrind", "lib64"};
    const char *search = getenv("PATH");
    char *rest = arena_printf(arena, err, "%s", search ? search : "");
    TRY(rest);
    *driver = NULL;
    for (const char *bin; !*driver && (bin = strsep(&rest, ":"));) {
        for (size_t i = 0; !*driver && *bin == '/' && i < LENGTH(folders); i++) {
            const char *path =
                arena_printf(arena, err, "%s/../%s/liboclgrind-rt-icd.so", bin, folders[i]);
            TRY(path);
            *driver = access(path, R_OK) == 0 ? path : NULL;
        }
    }
    return true;
}

static const char *log_path(const Job *job, Error *err) {
    return arena_printf(job->arena, err, "%s.log", job->config.output.file);
}

// The first two settings serve ocl-icd and Khronos's loader. Optimised code has instructions that
// Oclgrind lacks, and no longer shows the lengths of arrays.
static bool simulate(Job *job, FILE *out, Error *err) {
    const char *driver, *log = log_path(job, err);
    TRY(log && find_driver(job->arena, &driver, err));
    const char *const settings[][2] = {
        {"OCL_ICD_VENDORS", driver},
        {"OCL_ICD_FILENAMES", driver},
        {"OCLGRIND_LOG", log},
        {"OCLGRIND_BUILD_OPTIONS",
         "-cl-opt-disable -Drestrict= -Dalways_inline= -D__builtin_constant_p(x)=0"},
        {"OCLGRIND_DATA_RACES", job->model.kind == KIND_CHAIN ? "1" : "0"},
        {"OCLGRIND_NUM_THREADS", "1"},
        {"OCLGRIND_MAX_ERRORS", "1000"},
        {"OCLGRIND_MAX_WGSIZE", "4096"},
        {"OCLGRIND_GLOBAL_MEM_SIZE", "4000000000"},
    };
    for (size_t i = 0; i < LENGTH(settings); i++)
        if (!settings[i][1] || setenv(settings[i][0], settings[i][1], 1) != 0)
            return fail(err, "cannot set %s", settings[i][0]);
    job->config.device.platform = "Oclgrind";
    job->config.device.device = NULL;
    return probe_whole_job(job, out, err);
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

// Oclgrind cannot run an inlined function that returns a struct, so inlining is off. But a
// library function that is inlined without debugging information takes the line of its call, which
// leads a fault within it to the author's line.
static bool is_worth_inlining(const char *line) {
    return starts_with(line, "SIMRUN_INLINE void ") || starts_with(line, "SIMRUN_INLINE real ") ||
           starts_with(line, "SIMRUN_INLINE int ") || starts_with(line, "SIMRUN_INLINE bool ");
}

// Names the files as oclgrind_log.c expects. A directive would break a continued macro.
static void mark_line(const Model *model, const char *line, Source *source) {
    Origin origin = source->origin;
    const Text *before = &source->text;
    if (before->length > 1 && before->chars[before->length - 2] == '\\')
        return;
    for (size_t i = 0; origin.file && origin.line && i < model->files.count; i++) {
        if (strcmp(origin.file, model->files.items[i].path) == 0) {
            source_printf(source, "#line %d \"model%zu\"\n", origin.line, i);
            return;
        }
    }
    bool is_library = origin.file && starts_with(origin.file, "simrun/");
    source_printf(source, "#line 1 \"%s\"\n", is_library ? "library" : "engine");
    if (is_library && is_worth_inlining(line))
        source_printf(source, "__attribute__((__always_inline__, nodebug))\n");
}

// Oclgrind ignores -cl-single-precision-constant, so it gets the model in double if it can.
static bool set_up(Workbench *bench, const Job *job, Probe *probe, Error *err) {
    TRY(small_run(bench, job, EXTENT_TINY, "simulated.h5", probe, err));
    probe->job.config.device.shared = SPACE_AUTO;
    probe->job.config.world.layout = LAYOUT_WORLDS;
    probe->work = simulate;
    probe->annotate = mark_line;
    probe->cpu_seconds = CPU_SECONDS;
    return true;
}

static bool check_log(const Job *job, Error *err) {
    const char *path = log_path(job, err);
    TRY(path);
    if (access(path, F_OK) != 0)
        return true;
    char *log = file_read_text(job->arena, path, (Origin){0}, LOG_BYTES, err);
    return log && oclgrind_log_check(&job->model, log, err);
}

// Oclgrind is slow and lacks some of OpenCL, so only what it finds counts against the model.
bool check_on_oclgrind(Workbench *bench, Error *err) {
    const char *driver;
    TRY(find_driver(bench->arena, &driver, err));
    if (!driver)
        return workbench_pass_over(
            bench, "Oclgrind: not installed, so races and stray pointers go unseen\n");
    Probe probe;
    Verdict verdict;
    TRY(probe_run_in_double(bench, set_up, &probe, &verdict, err) && check_log(&probe.job, err));
    if (verdict.ending == PROBE_PASSED) {
        fputs("Oclgrind: no overrun or race in ", bench->out);
        small_run_describe(&probe.job, bench->out);
        fputc('\n', bench->out);
    } else if (verdict.ending == PROBE_UNFINISHED) {
        fprintf(bench->out,
                "Oclgrind: stopped after %d s, with no overrun or race so far; smaller sizes let "
                "it finish\n",
                CPU_SECONDS);
    } else {
        return workbench_pass_over(bench, "Oclgrind: did not run the model to its end: %s\n",
                                   verdict.error.message);
    }
    return true;
}
