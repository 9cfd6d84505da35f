// One try of the model, in a process of its own, since a faulty model may crash or never end.
#pragma once

#include "check/workbench.h"

typedef struct {
    Job job; // a copy of a loaded one, changed at will
    bool (*work)(Job *job, FILE *out, Error *err);
    // Writes before each line of a program, whose origin is in `source`; may be NULL.
    void (*annotate)(const Model *model, const char *line, Source *source);
    const char *options; // more for the compiler; may be NULL
    int cpu_seconds;     // 0: no limit
    bool logs;           // notes and warnings reach the user
    bool echoes;         // and so does what the model prints
} Probe;

typedef enum {
    PROBE_PASSED,
    PROBE_NOT_PLANNED, // it failed before anything was compiled
    PROBE_NOT_BUILT,
    PROBE_FAILED,
    PROBE_UNFINISHED,
} Ending;

typedef struct {
    Ending ending;
    Error error; // unless it passed; STATUS_BAD_INPUT if the model is at fault
} Verdict;

// False only if the try could not be made.
MUST_USE bool probe_run(Workbench *bench, const Probe *probe, Verdict *verdict, Error *err);

// Runs what `set_up` makes of the job in double or, if that cannot be built, of the job as it is.
MUST_USE bool probe_run_in_double(Workbench *bench,
                                  bool (*set_up)(Workbench *, const Job *, Probe *, Error *),
                                  Probe *probe, Verdict *verdict, Error *err);

// Passes a verdict's error up.
MUST_USE bool verdict_require(const Verdict *verdict, Error *err);

// Work for a probe: the whole job.
MUST_USE bool probe_whole_job(Job *job, FILE *out, Error *err);
