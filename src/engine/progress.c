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
    return (Progress){stage, unit, total, now, now, isatty(STDERR_FILENO), ""};
}

// A log's lines thin out as the stage goes on, from one in 10 s to one in 10 min.
static double interval(const Progress *progress, double elapsed) {
    return progress->on_terminal ? 0.1 : fmin(fmax(elapsed / 3, 10), 600);
}

void progress_show(Progress *progress, double done) {
    double now = clock_seconds(), elapsed = now - progress->started;
    if (log_is_quiet() || done <= 0 || now - progress->last_shown < interval(progress, elapsed))
        return;
    progress->last_shown = now;

    double share = done / progress->total;
    char bar[BAR_WIDTH + 4] = "", line[160];
    if (progress->on_terminal)
        snprintf(bar, sizeof bar, "[%-*.*s] ", BAR_WIDTH, (int)(share * BAR_WIDTH),
                 "####################");
    snprintf(line, sizeof line, "%s %s%3.0f%%, %.3g %s/s, %s left%s%s", progress->stage, bar,
             floor(100 * share), done / elapsed, progress->unit,
             duration_text(elapsed * (1 - share) / share).chars, *progress->remark ? "; " : "",
             progress->remark);
    if (progress->on_terminal)
        log_transient(line);
    else
        log_note("%s", line);
}

double progress_finish(Progress *progress) {
    double elapsed = clock_seconds() - progress->started;
    if (progress->total > 0)
        log_note("%s took %s (%.3g %s/s)", progress->stage, duration_text(elapsed).chars,
                 progress->total / elapsed, progress->unit);
    return elapsed;
}
