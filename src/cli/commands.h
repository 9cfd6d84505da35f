#pragma once

#include "cli/arguments.h"

MUST_USE bool command_run(Arena *arena, const Arguments *arguments, Error *err);
MUST_USE bool command_check(Arena *arena, const Arguments *arguments, Error *err);
MUST_USE bool command_new(Arena *arena, const Arguments *arguments, Error *err);
MUST_USE bool command_report(Arena *arena, const Arguments *arguments, Error *err);
MUST_USE bool command_merge(Arena *arena, const Arguments *arguments, Error *err);
MUST_USE bool command_devices(Arena *arena, const Arguments *arguments, Error *err);
MUST_USE bool command_summary(Arena *arena, const Arguments *arguments, Error *err);
