// Takes up stored work: job_create_result chooses it, and job_begin loads it.
#pragma once

#include "engine/checkpoints.h"
#include "engine/stored_runs.h"
#include "store/checksum.h"

// The root's.
typedef struct Resumption {
    const StoredRun *run;
    Checkpoint *checkpoint; // until its state is loaded
    ChecksumList checksums;
    bool is_in_place; // its working file goes on as it is; otherwise a new one takes its values
} Resumption;

// Gives the sealed result what the stored run has committed, in the datasets of `groups` at least.
MUST_USE bool resume_values(Job *job, const char *groups, Error *err);

// Tells every rank how many draws of each chain the job resumes with. Follows job_create_result.
MUST_USE bool resume_count_draws(const Job *job, size_t *draws, Error *err);

// The root's part of job_grow_result.
MUST_USE bool resume_in_longer_result(Job *job, Growth growth, Error *err);

// Does nothing for a job that resumes nothing.
void resume_close_checkpoint(const Job *job);

// Reads the closed result again, if other processes wrote part of it.
MUST_USE bool resume_check_result(const Job *job, Error *err);
