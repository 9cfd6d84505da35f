// What the run would be: its sizes, and what it takes.
#include <errno.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/files.h"
#include "base/log.h"
#include "base/numbers.h"
#include "check/parts.h"
#include "check/probe.h"
#include "model/kind.h"

static void write_size(const Size *size, int width, FILE *out) {
    fprintf(out, "  %-*s = %zu, from %s", width, size->name, size->value, size->reason);
    if (size->origin.file && size->origin.line)
        fprintf(out, " (%s:%d)", size->origin.file, size->origin.line);
    else if (size->origin.file)
        fprintf(out, " (%s)", size->origin.file);
    fputc('\n', out);
}

// The lines with an ode_solve, or whose subscripts or counts could not be proved right, in the
// order of the code.
static void write_checks(const Model *model, FILE *out) {
    enum { MOST_SHOWN = 12 };
    size_t count = model_check_count(model), shown = 0;
    if (count)
        fprintf(out, "%s: the device tests %zu, at",
                model_solves(model) ? "Subscripts, counts and solves" : "Subscripts and counts",
                count);
    else
        fputs("Subscripts and counts: all proved", out);
    for (size_t i = 0; i < count && shown <= MOST_SHOWN; i++) {
        Origin origin = model_check_origin(model, i),
               last = i ? model_check_origin(model, i - 1) : (Origin){0};
        if (origin.file == last.file && origin.line == last.line)
            continue;
        if (shown++ == MOST_SHOWN)
            fputs(" and more", out);
        else if (origin.file == last.file)
            fprintf(out, ", %d", origin.line);
        else
            fprintf(out, "%s %s:%d", i ? ";" : "", origin.file, origin.line);
    }
    fputc('\n', out);
    if (model_tested_draws(model))
        fprintf(out, "Draws: the device tests the parameters of %zu\n", model_tested_draws(model));
}

bool check_sizes(Workbench *bench, Error *err) {
    const Model *model = &bench->job->model;
    fprintf(bench->out, "Model: %s (%s)\n", bench->job->config.model.file,
            kind_rules(model->kind)->name);
    size_t width = 0;
    for (size_t i = 0; i < model->sizes.count; i++)
        width = max_size(width, strlen(model->sizes.items[i].name));
    fputs(model->sizes.count ? "Sizes:\n" : "Sizes: none\n", bench->out);
    for (size_t i = 0; i < model->sizes.count; i++)
        write_size(&model->sizes.items[i], (int)width, bench->out);
    write_checks(model, bench->out);
    return job_show_codes(bench->job, bench->out, err) && model_check_spelling(model, err);
}

// The run may be meant for another machine, so this only warns.
static bool look_at_disk(const Job *job, Error *err) {
    const char *file = job->config.output.file, *folder = path_beside(job->arena, file, ".", err);
    TRY(folder);
    Origin origin = config_origin(&job->config, "output.file");
    struct statvfs disk;
    if (access(folder, W_OK) != 0 || statvfs(folder, &disk) != 0) {
        log_warning(origin, "a run could not write '%s': %s", file, strerror(errno));
        return true;
    }
    double room = (double)disk.f_bavail * (double)disk.f_frsize;
    if (disk.f_blocks > 0 && job->needs.disk_bytes > room)
        log_warning(origin, "the disk has room for only %s, too little for '%s'",
                    bytes_text(room).chars, file);
    return true;
}

static bool measure(Job *job, FILE *out, Error *err) {
    job->only_measures = true;
    TRY(probe_whole_job(job, out, err));
    fprintf(out, "Needs: %s of the device's %s of memory, and %s of disk\n",
            bytes_text(job->needs.device_bytes).chars,
            bytes_text((double)job->device_info->memory).chars,
            bytes_text(job->needs.disk_bytes).chars);
    fflush(out);
    return look_at_disk(job, err);
}

bool check_needs(Workbench *bench, Error *err) {
    Probe probe = {.job = *bench->job, .work = measure, .logs = true};
    Verdict verdict;
    return probe_run(bench, &probe, &verdict, err) && verdict_require(&verdict, err);
}
