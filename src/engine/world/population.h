// A generation's members as genomes. Where they are bred on the device, the host fetches only those
// that it needs.
#pragma once

#include "engine/world/optimizers/optimizer.h"
#include "engine/world/study.h"

typedef struct {
    Study *study;
    Search *search;
    char *genomes; // [size]
    double *means; // [size][figures]
} Population;

MUST_USE bool population_open(Study *study, Search *search, Population *population, Error *err);

// Makes the genomes of the search's present members. Sets `genomes` as a Contest wants it.
MUST_USE bool population_express(Population *population, const void **genomes, Error *err);

// Makes sure that the host has so many of them, from `first` on. No other contest may have begun.
MUST_USE bool population_fetch(Population *population, size_t first, size_t count, Error *err);

static inline char *population_genome(const Population *population, size_t member) {
    return population->genomes + member * population->study->genes.bytes;
}

// Keeps the members, and all else that the search carries on.
MUST_USE bool population_keep_search(Population *population, Snapshot *snapshot, Error *err);

// Keeps the genomes and their means.
MUST_USE bool population_keep(Population *population, Snapshot *snapshot, Error *err);

// Stores /population.
MUST_USE bool population_describe(const Population *population, bool is_scored, Error *err);
