// What a contest leaves: the figures of every trial of every genome.
#pragma once

#include "base/scalar.h"

typedef struct {
    const void *values; // [genomes][trials][figures]
    ScalarType real;
    size_t genomes, trials, figures;
    bool *is_void; // [trials]: left out of every mean
    size_t voids;
} Scores;

static inline double scores_figure(const Scores *scores, size_t genome, size_t trial, size_t k) {
    size_t at = (genome * scores->trials + trial) * scores->figures + k;
    return scores->real == SCALAR_FLOAT ? ((const float *)scores->values)[at]
                                        : ((const double *)scores->values)[at];
}

static inline double scores_fitness(const Scores *scores, size_t genome, size_t trial) {
    return scores_figure(scores, genome, trial, 0);
}

// A trial in which every genome fails says nothing of which is better. With `skips`, it is void.
void scores_find_voids(Scores *scores, bool skips);

// Fills means[genomes][figures]. It adds in the order of the trials.
void scores_average(const Scores *scores, double *means);

// Whether some metric differs between two trials of one genome that did not fail.
bool scores_metrics_vary(const Scores *scores);

// The trials whose fitness is not finite.
size_t scores_count_failures(const Scores *scores);
