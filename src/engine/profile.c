#include "engine/profile.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/numbers.h"
#include "base/text.h"

static void print_row(const char *name, double seconds, double total, const char *remark) {
    log_fact("  %-26s %9.3f %5.0f%%%s%s", name, seconds, 100 * seconds / total, *remark ? "  " : "",
             remark);
}

static void print_bytes(const char *name, double seconds, double bytes, double total) {
    char remark[96];
    snprintf(remark, sizeof remark, "%s at %s/s", bytes_text(bytes).chars,
             bytes_text(bytes / fmax(seconds, 1e-9)).chars);
    print_row(name, seconds, total, remark);
}

static void print_stages(const Job *job, double total) {
    double build = job->seconds.derive + job->seconds.build;
    double diagnostics = job->seconds.diagnostics + job->profile.summary;
    double named = job->seconds.startup + build + job->seconds.warmup + job->seconds.sampling +
                   job->profile.publishing + diagnostics;
    const struct {
        const char *name;
        double seconds;
    } stages[] = {
        {"start-up", job->seconds.startup}, {"build", build},
        {"warm-up", job->seconds.warmup},   {"sampling", job->seconds.sampling},
        {"other", fmax(total - named, 0)},  {"publishing", job->profile.publishing},
        {"diagnostics", diagnostics},       {"total", total},
    };
    log_fact("%-28s %9s %6s", "Profile", "seconds", "share");
    for (size_t i = 0; i < LENGTH(stages); i++)
        print_row(stages[i].name, stages[i].seconds, total, "");
}

static void print_readings(const MeterReadings *readings, double total) {
    for (size_t i = 0; i < readings->count; i++) {
        const MeterReading *reading = &readings->items[i];
        if (reading->bytes > 0)
            print_bytes(reading->name, reading->seconds, reading->bytes, total);
    }
    for (size_t i = 0; i < readings->count; i++) {
        const MeterReading *reading = &readings->items[i];
        if (reading->bytes > 0)
            continue;
        char name[64], remark[32];
        snprintf(name, sizeof name, "kernel %s", reading->name + strlen("simrun_"));
        snprintf(remark, sizeof remark, "%zu launch%s", reading->calls,
                 reading->calls == 1 ? "" : "es");
        print_row(name, reading->seconds, total, remark);
    }
}

void profile_print(const Job *job) {
    double total = job->seconds.earlier + clock_seconds() - job->started;
    fflush(stdout); // the summary comes first
    print_stages(job, total);
    log_fact("Within those, and side by side");
    Written written = result_written(job->result);
    print_bytes("writing", written.seconds, written.bytes, total);
    print_row("checkpoints", job->seconds.checkpoints, total, "");
    print_readings(&job->profile.readings, total);
    log_fact("Work: %.3g %s, at %.3g a second of sampling", job->profile.work.count,
             job->profile.work.unit, job->profile.work.count / job->seconds.sampling);
}
