// The tasks that a command line asks for.
#pragma once

#include "cli/arguments.h"
#include "config/sweep.h"

typedef struct {
    Sweep sweep;
    size_t first, end; // one task with --task, or else all
} Tasks;

MUST_USE bool tasks_read(Arena *arena, const Arguments *arguments, Tasks *tasks, Error *err);

// A line for each: its number, its output and its swept settings, with tabs between them.
MUST_USE bool tasks_list(const Tasks *tasks, FILE *out, Error *err);

// The configuration of the first task asked for. The model and data of any others are loaded too,
// so that a mistake in one of them shows before the sweep starts.
MUST_USE bool tasks_config_to_check(Arena *arena, const Arguments *arguments, Config *config,
                                    Error *err);
