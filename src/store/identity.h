// What a run's numbers follow from, as lines of "PART<TAB>VALUE": the model's files and the data's
// fields by their hashes, the sizes, and the settings. Where files lie is no part of it.
//
//     model	8f1c0a33b7d2e945
//     sizes.J	8
//     data.y	0b6e51c9d44a7f02
//     run.seed	1
#pragma once

#include "config/keys.h"
#include "model/model.h"

// The lines for a resolved model's files and sizes, and for `data`, its bound Data struct.
MUST_USE const char *identity_of_inputs(Arena *arena, const Model *model, const void *data,
                                        Error *err);

// Those lines, and one more with the hash of some bytes. NULL lines give NULL.
MUST_USE const char *identity_with(Arena *arena, const char *lines, const char *part,
                                   const void *bytes, size_t count, Error *err);

// The lines for the settings as they now stand.
MUST_USE const char *identity_of_settings(Arena *arena, const Config *config, const char *kind,
                                          Error *err);

// A value is NULL where its identity has no such part.
typedef struct {
    const char *part, *before, *after;
} Difference;

typedef LIST(Difference) DifferenceList;

// A key that one of the two lacks has the value that its release ran with.
MUST_USE bool identity_compare(Arena *arena, KeyTable keys, const char *before, const char *after,
                               DifferenceList *differences, Error *err);

// NULL if that part is the same.
const Difference *difference_in(const DifferenceList *differences, const char *part);

// A request has a line "sweep.KEY" for each swept key.
bool identity_part_is_swept(const char *part);

// A line for each of the first few, such as "\n  run.seed: 1, now 2". `link` is that ", now ".
MUST_USE const char *identity_describe(Arena *arena, const DifferenceList *differences,
                                       const char *link, Error *err);
