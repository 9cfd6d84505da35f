// The work that is already at a job's output: a finished result, and a stopped run's checkpoints.
#pragma once

#include "engine/job.h"
#include "engine/legs.h"
#include "store/request.h"

// What one of those files says of its run.
typedef struct StoredRun {
    const char *path;
    bool is_finished;
    const char *request, *identity, *configuration;
    const char *precision_reason; // empty unless "auto" chose it
    Leg leg;                      // the last
    const char *legs;             // all of them; empty in format 1
    const char *checksums;        // likewise
    struct StoredRun *next;       // to go on from, should this one prove damaged
} StoredRun;

MUST_USE bool stored_run_read(Arena *arena, const char *path, StoredRun *run, Error *err);

// Compares its settings with job->identity, which has "auto" settled.
MUST_USE bool stored_run_compare_settled(const Job *job, const StoredRun *run, Answer *answer,
                                         Error *err);

// Sets job->was_finished if the output is a whole result of job->request.
MUST_USE bool job_look_for_finished(Job *job, Error *err);

// Finds the work that the job can go on from, and adopts its "auto" choices. Refuses a stopped run
// of anything else, unless the job overwrites. Comes once the device is chosen, before any plan.
MUST_USE bool job_look_for_unfinished(Job *job, Error *err);

// Refuses a stopped run with these changes or, if the job overwrites, marks it to be set aside.
MUST_USE bool job_meet_changes(Job *job, const DifferenceList *changes, Error *err);
