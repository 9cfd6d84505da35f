#pragma once

#include "cli/arguments.h"

// Runs the command that the command line names, or answers --help and its like.
MUST_USE bool command_dispatch(Arena *arena, int argc, char **argv, Error *err);

MUST_USE bool command_run(Arena *arena, const Arguments *arguments, Error *err);
MUST_USE bool command_check(Arena *arena, const Arguments *arguments, Error *err);
MUST_USE bool command_new(Arena *arena, const Arguments *arguments, Error *err);
MUST_USE bool command_predict(Arena *arena, const Arguments *arguments, Error *err);
MUST_USE bool command_calibrate(Arena *arena, const Arguments *arguments, Error *err);
MUST_USE bool command_report(Arena *arena, const Arguments *arguments, Error *err);
MUST_USE bool command_merge(Arena *arena, const Arguments *arguments, Error *err);
MUST_USE bool command_devices(Arena *arena, const Arguments *arguments, Error *err);
MUST_USE bool command_summary(Arena *arena, const Arguments *arguments, Error *err);
