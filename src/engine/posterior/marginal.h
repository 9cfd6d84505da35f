// A large posterior, seen in the few coordinates on which its prior's mixtures depend. It is taken
// to be normal there, times what the choice of terms changes in the prior.
#pragma once

#include "engine/posterior/terms.h"
#include "stats/metric.h"

typedef struct {
    Terms *terms;
    TermChoice usual;     // under which the chains are normal
    const Metric *metric; // of the whole posterior
    size_t *coordinates;
    Metric normal;    // in those; its dimension is 0 if there are none, or too many
    double *position; // whole
} Marginal;

// Needs `terms`, `usual` and `metric`. The positions of all chains become theirs in the marginal.
MUST_USE bool marginal_open(Marginal *marginal, double *positions, Arena *arena, Error *err);

// Two LogDensities, which are 0 at the normal's centre: with the present choice, and with all
// terms.
MUST_USE bool marginal_chosen(void *marginal, double *positions, size_t count, double *values,
                              Error *err);
MUST_USE bool marginal_whole(void *marginal, double *positions, size_t count, double *values,
                             Error *err);

// Replaces a diagonal shape in the marginal by the whole posterior's, changed to match it.
MUST_USE bool marginal_widen(const Marginal *marginal, Arena *arena, Metric *shape, Error *err);
