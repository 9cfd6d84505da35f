// Turns a driver's messages about the joined source into messages about the author's files.
#pragma once

#include "base/source.h"

// Always false: fills `err` with the errors in `log`, which it overwrites.
MUST_USE bool compiler_log_refuse(Arena *arena, char *log, const Source *source, Error *err);
