#include "engine/world/scores.h"

#include <math.h>

static bool fails_for_all(const Scores *scores, size_t trial) {
    for (size_t genome = 0; genome < scores->genomes; genome++)
        if (isfinite(scores_fitness(scores, genome, trial)))
            return false;
    return true;
}

void scores_find_voids(Scores *scores, bool skips) {
    scores->voids = 0;
    for (size_t trial = 0; trial < scores->trials; trial++)
        scores->voids += scores->is_void[trial] = skips && fails_for_all(scores, trial);
}

void scores_average(const Scores *scores, double *means) {
    size_t counted = scores->trials - scores->voids;
    for (size_t genome = 0; genome < scores->genomes; genome++) {
        for (size_t k = 0; k < scores->figures; k++) {
            double total = 0;
            for (size_t trial = 0; trial < scores->trials; trial++)
                total += scores->is_void[trial] ? 0 : scores_figure(scores, genome, trial, k);
            *means++ = counted ? total / (double)counted : NAN;
        }
    }
}

size_t scores_count_failures(const Scores *scores) {
    size_t failures = 0;
    for (size_t genome = 0; genome < scores->genomes; genome++)
        for (size_t trial = 0; trial < scores->trials; trial++)
            failures += !isfinite(scores_fitness(scores, genome, trial));
    return failures;
}
