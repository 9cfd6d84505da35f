// A bar on a terminal, and sparse lines in a log.
#pragma once

#include <stdbool.h>

typedef struct {
    const char *stage, *unit; // "Sampling", "transitions"
    double total;
    double started, last_shown;
    bool on_terminal;
    char remark[48]; // ends the line, unless it is empty
    double done_before, *seconds, counted_to;
} Progress;

Progress progress_start(const char *stage, const char *unit, double total);

// Says that `done` of the total was done by earlier processes. The stage's time is added to
// `seconds` as it passes, unless that is NULL.
void progress_continue(Progress *progress, double done, double *seconds);

// Leaves seconds that have just passed out of the stage's time.
void progress_leave_out(Progress *progress, double seconds);

void progress_show(Progress *progress, double done);

// Returns the seconds that the stage took.
double progress_finish(Progress *progress);
