// /evolution and /generation_best: a row of each for every generation, written in batches.
#pragma once

#include "engine/world/study.h"

#define HISTORY_GROUPS "evolution generation_best"

typedef struct {
    const Study *study;
    size_t batch_length;
    size_t written, held; // generations in the result, and those after them that are here
    double *means;        // [batch_length][population][figures]
    uint32_t *trials;     // [batch_length], as are the next two
    char *best_genomes;
    size_t *best_rows; // of `means`
    Columns stored_means, stored_genomes, stored_best;
    Variable *stored_trials;
} History;

double history_bytes(const Study *study);
MUST_USE bool history_open(const Study *study, History *history, Error *err);

// Takes the next generation: its contest, means[genome][figure], and the number of its fittest.
MUST_USE bool history_add(History *history, Contest contest, const double *means, size_t best,
                          Error *err);

MUST_USE bool history_flush(History *history, Error *err);

// Goes on after so many stored generations. An earlier release stored only their fitness, so any
// dataset that lacks them gets `trials`, or NaN.
MUST_USE bool history_resume(History *history, size_t generations, size_t trials, bool is_whole,
                             Error *err);
