// The course of a run that may be stopped: a kind declares its datasets, calls job_begin, calls a
// pause after each launch, and calls job_conclude before it adds anything else to the result.
#pragma once

#include "engine/job.h"
#include "engine/pace.h"
#include "engine/snapshot.h"

// How to save a run. Each function receives `run`.
typedef struct Keeper {
    void *run;

    // Writes all finished draws, or the like, to the result, and waits. Sets how many there are.
    bool (*flush)(void *run, size_t *committed, Error *err);
    const char *groups, *axis; // where they are; the groups have spaces between them

    // The state may come back on another device, in a later release, or in a longer run.
    bool (*keep)(void *run, Snapshot *snapshot, Error *err);

    // Adds to job->result what a summary needs besides those groups. For a checkpoint, job->result
    // is the checkpoint, and job->arena lasts only as long.
    bool (*describe)(void *run, Error *err);
} Keeper;

// Seals the result and, if the job resumes, loads its state.
MUST_USE bool job_begin(Job *job, Keeper keeper, Error *err);

// Writes a checkpoint if one is due, and fails with STATUS_STOPPED if it was the last. Ranks agree
// on `pace`, which may be NULL, so that they pause at the same steps.
MUST_USE bool job_pause(Job *job, Pace *pace, Error *err);

// A pause within a piece of work that ranks go through at their own speed. `is_unfinished` goes in
// for this rank and comes out for any. A checkpoint is larger here, so it waits a while for the
// end.
MUST_USE bool job_pause_midway(Job *job, bool *is_unfinished, Error *err);

typedef struct {
    double more_bytes;
    bool (*declare)(void *context, Error *err); // adds the longer datasets to job->result
    void *context;
} Growth;

// A sealed result cannot grow, so this replaces it by a longer one with the same values. No write
// may be under way, and job->result_grows must have been set from the start.
MUST_USE bool job_grow_result(Job *job, Growth growth, Error *err);

// Between the jobs of one process: fails with STATUS_STOPPED if it is time to stop.
MUST_USE bool job_may_start(Job *job, Error *err);

// Takes the run's last state, and lets the result be changed again.
MUST_USE bool job_conclude(Job *job, bool will_shorten, Error *err);
