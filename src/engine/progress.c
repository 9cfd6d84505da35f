#include "engine/progress.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"

enum { BAR_WIDTH = 20 };

Progress progress_start(const char *stage, const char *unit, double total) {
    double now = clock_seconds();
    return (Progress){stage, unit, total, now, now, isatty(STDERR_FILENO), "", 0, NULL, now};
}

void progress_continue(Progress *progress, double done, double *seconds) {
    progress->done_before = done;
    progress->seconds = seconds;
}

void progress_leave_out(Progress *progress, double seconds) {
    progress->started += seconds;
    progress->counted_to += seconds;
}

static double count_time(Progress *progress) {
    double now = clock_seconds();
    if (progress->seconds)
        *progress->seconds += now - progress->counted_to;
    return progress->counted_to = now;
}

// A log's lines thin out as the stage goes on, from one in 10 s to one in 10 min.
static double interval(const Progress *progress, double elapsed) {
    return progress->on_terminal ? 0.1 : fmin(fmax(elapsed / 3, 10), 600);
}

void progress_show(Progress *progress, double done) {
    double now = count_time(progress), elapsed = now - progress->started;
    double rate = (done - progress->done_before) / elapsed;
    if (log_is_quiet() || !(rate > 0) || now - progress->last_shown < interval(progress, elapsed))
        return;
    progress->last_shown = now;

    double share = done / progress->total;
    char bar[BAR_WIDTH + 4] = "", line[160];
    if (progress->on_terminal)
        snprintf(bar, sizeof bar, "[%-*.*s] ", BAR_WIDTH, (int)(share * BAR_WIDTH),
                 "####################");
    snprintf(line, sizeof line, "%s %s%3.0f%%, %.3g %s/s, %s left%s%s", progress->stage, bar,
             floor(100 * share), rate, progress->unit,
             duration_text((progress->total - done) / rate).chars, *progress->remark ? "; " : "",
             progress->remark);
    if (progress->on_terminal)
        log_transient(line);
    else
        log_note("%s", line);
}

double progress_finish(Progress *progress) {
    double elapsed = count_time(progress) - progress->started,
           work = progress->total - progress->done_before;
    if (work > 0)
        log_note("%s took %s (%.3g %s/s)", progress->stage, duration_text(elapsed).chars,
                 work / elapsed, progress->unit);
    return elapsed;
}
