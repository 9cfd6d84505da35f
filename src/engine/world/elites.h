// /archive or /front: the genomes that an optimizer keeps beside its champion. Their scores in
// training were selected for being high, so at the end they all meet the trials of the test.
#pragma once

#include "engine/world/optimizers/optimizer.h"
#include "engine/world/study.h"

typedef struct {
    Study *study;
    const Search *search;
    size_t count;
    char *genomes;      // [count]
    double *means;      // [count][figures]
    double *position;   // scratch
    size_t trials;      // of each, at the end
    size_t scored;      // on those
    size_t most_worlds; // of a contest
} Elites;

// Makes room in the demand for their contests, after the final has.
MUST_USE bool elites_open(Study *study, const Search *search, Elites *elites, Demand *demand,
                          Error *err);

// Takes them from the search, with the means that it has.
MUST_USE bool elites_gather(Elites *elites, Error *err);

// The same, once training is over.
MUST_USE bool elites_begin_test(Elites *elites, RolloutCounts training, Error *err);

MUST_USE bool elites_score_batch(Elites *elites, Error *err);

// Follows elites_begin_test, when loading.
MUST_USE bool elites_keep(Elites *elites, Snapshot *snapshot, Error *err);

MUST_USE bool elites_describe(const Elites *elites, Error *err);
