// What the commands that run jobs share.
#pragma once

#include "cli/arguments.h"
#include "engine/job.h"

// Listens for signals, and does the work on every rank.
MUST_USE bool run_as_cluster(bool (*work)(Arena *, const Arguments *, Error *), Arena *arena,
                             const Arguments *arguments, Error *err);

// As arguments_config, but it refuses a sweep.
MUST_USE bool read_single_run(Arena *arena, const Arguments *arguments, Config *config, Error *err);

// Each runs a job that has its arena and its configuration, unless that is finished, and closes it.
MUST_USE bool run_without_summary(Job *job, bool overwrite, Error *err);
MUST_USE bool run_and_summarise(Job *job, bool overwrite, Error *err);
