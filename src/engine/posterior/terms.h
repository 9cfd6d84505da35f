// The log density with one term of each mixture in place of their sum. It lies below the model's.
#pragma once

#include "engine/posterior/chains.h"
#include "engine/precision/densities.h"

typedef struct {
    Chains *chains;
    TermChoice choice;
    size_t mixtures, most_terms; // whose terms can be chosen; 0 if there are none, or too many
    size_t evaluations;          // so far

    HostDensity chosen, whole;
    bool is_on_host; // else the device gives the model's density, and the host only corrects its
                     // prior
} Terms;

// Counts the mixtures at `position`. `terms` must not move afterwards.
MUST_USE bool terms_open(Chains *chains, const double *position, Arena *arena, Terms *terms,
                         Error *err);

// A LogDensities, for the present choice.
MUST_USE bool terms_evaluate(void *terms, double *positions, size_t count, double *values,
                             Error *err);
