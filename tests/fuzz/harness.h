// What the fuzzers share. Each defines `exercise`; harness.c holds libFuzzer's entry points.
#pragma once

#include "model/model.h"

// The fuzzer's input, cut at its first form feed. A part that is not there is empty.
typedef struct {
    const char *first, *second;
} Parts;

// Runs in a scratch folder. It may fail only by refusing the input.
bool exercise(Arena *arena, Parts input, Error *err);

void write_file(const char *path, const char *text);

// Reports a broken promise as a crash, so that libFuzzer keeps the input.
void require(bool holds, const char *promise, const char *detail);

// A zeroed struct, or NULL with a refusal if it is too large to try thousands of times a second.
void *small_struct(Arena *arena, const Layout *layout, Error *err);

// Gives the value to every size that has none yet.
MUST_USE bool offer_unknown_sizes(Model *model, size_t value, Error *err);
