// What the parts of a check share. This process never opens a device: see probe.h.
#pragma once

#include "engine/job.h"

typedef struct {
    Arena *arena;
    FILE *out;
    Job *job;           // as configured, and loaded
    const char *folder; // temporary
    bool model_prints;  // printf has been seen to write
    size_t idle_parts;  // those that could test nothing, and have said why

    // Private to workbench.c.
    Job other;
    enum { OTHER_UNTRIED, OTHER_LOADED, OTHER_REFUSED } other_state;
} Workbench;

// Makes the folder, and catches the signals that would leave it behind.
MUST_USE bool workbench_open(Job *job, FILE *out, Workbench *bench, Error *err);

// Removes the folder. If a signal has come, the process then ends by it.
void workbench_close(Workbench *bench);

// Says why a part could test nothing, and counts it as idle. Always true.
bool workbench_pass_over(Workbench *bench, const char *format, ...) PRINTF_LIKE(2);

bool workbench_is_interrupted(void);

// The job loaded in this precision, or NULL if the model or its data do not allow that.
const Job *workbench_job(Workbench *bench, Precision precision);

// A file in the folder.
MUST_USE const char *workbench_path(const Workbench *bench, const char *name, Error *err);
