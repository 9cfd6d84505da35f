// What a small run has computed, read back from its result.
#pragma once

#include "model/model.h"

// values[world][step][field.count]
typedef struct {
    Field field;
    size_t worlds, steps;
    const double *values;
    bool is_main; // an Outcome, a Draw, a parameter or the fitness
} Output;

typedef struct {
    LIST(Output) all;
    uint64_t best_genome; // whose trajectory it holds
} Outputs;

MUST_USE bool outputs_read(Arena *arena, const char *path, Outputs *outputs, Error *err);

// The field in which the greatest share of the worlds differ, with its first such number.
typedef struct {
    const char *name; // NULL if all agree
    size_t differing, worlds;
    double first, second;
} Difference;

MUST_USE bool outputs_compare(Arena *arena, const Outputs *first, const Outputs *second,
                              Difference *worst, Error *err);

// The main number that is most often NaN or infinite.
typedef struct {
    const char *name; // NULL if there is none
    size_t count, out_of;
} Gap;

MUST_USE bool outputs_find_gap(Arena *arena, const Outputs *outputs, Gap *worst, Error *err);
