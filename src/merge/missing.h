// The tasks of a sweep that no input holds.
#pragma once

#include "merge/runs.h"

typedef struct {
    Value task; // VALUE_NONE if no sweep gives it a number
    const char
        *settings; // "data.beta = 0.3; run.seed = 2", with ? for a value that no file records
} MissingTask;

typedef struct {
    LIST(MissingTask) tasks; // by number
    bool end_is_unknown;     // some results do not record how many tasks their sweep has
} Missing;

MUST_USE bool missing_find(Arena *arena, const Runs *runs, Missing *missing, Error *err);
