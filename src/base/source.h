// A program for the device, joined from many files. Some drivers ignore #line, so every line
// remembers where it came from.
#pragma once

#include "base/text.h"

// Start with source_new. Failures are remembered and reported once, by source_finish.
typedef struct {
    Text text;
    LIST(Origin) lines;  // one for each finished line
    StringList included; // embedded files already joined
    Origin origin;       // of the lines being written; the writer sets it
    const char *missing; // an include that names no embedded file
} Source;

Source source_new(Arena *arena);

void source_printf(Source *source, const char *format, ...) PRINTF_LIKE(2);

typedef struct {
    const char *name; // less its prefix, SIMRUN_
    size_t value;
} SourceMacro;

void source_define(Source *source, const SourceMacro *macros, size_t count);

// Joins an embedded file and, in place, the <files> that it includes; each at most once.
void source_include(Source *source, const char *name);

MUST_USE const char *source_finish(const Source *source, Error *err);

// Where line `line` (from 1) of the joined text came from; nowhere for generated code.
Origin source_origin(const Source *source, size_t line);

// The text of an embedded file, or NULL.
const char *embedded_text(const char *name);
