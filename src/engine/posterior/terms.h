// The log density with one term of each mixture in place of their sum. It lies below the model's.
#pragma once

#include "engine/posterior/chains.h"
#include "engine/precision/densities.h"

typedef struct {
    Chains *chains;
    TermChoice choice;
    size_t mixtures, most_terms; // whose terms can be chosen; 0 if there are none, or too many
    size_t evaluations;          // so far; those of a long vector count for several

    TermChoice in_use;
    HostDensity chosen, whole;
    bool is_on_host; // else the device gives the model's density, and the host only corrects its
                     // prior
} Terms;

// Counts the mixtures at `position`. Those of the likelihood count if it has few terms, and
// `only_prior` is false. `terms` must not move afterwards.
MUST_USE bool terms_open(Chains *chains, const double *position, bool only_prior, Arena *arena,
                         Terms *terms, Error *err);

// With the Jacobian. Without a choice it is the model's own.
MUST_USE bool terms_log_prior(Terms *terms, const TermChoice *choice, const double *position,
                              double *value, Error *err);

// A LogDensities, for the present choice.
MUST_USE bool terms_evaluate(void *terms, double *positions, size_t count, double *values,
                             Error *err);
