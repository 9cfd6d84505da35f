#include "engine/world/scores.h"

#include <math.h>
#include <stdint.h>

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

static bool metrics_differ(const Scores *scores, size_t genome, size_t trial, size_t other) {
    for (size_t k = 1; k < scores->figures; k++) {
        double a = scores_figure(scores, genome, trial, k),
               b = scores_figure(scores, genome, other, k);
        if (a != b && !(isnan(a) && isnan(b)))
            return true;
    }
    return false;
}

bool scores_metrics_vary(const Scores *scores) {
    for (size_t genome = 0; genome < scores->genomes; genome++)
        for (size_t trial = 0, last = SIZE_MAX; trial < scores->trials; trial++) {
            if (!isfinite(scores_fitness(scores, genome, trial)))
                continue;
            if (last != SIZE_MAX && metrics_differ(scores, genome, trial, last))
                return true;
            last = trial;
        }
    return false;
}

size_t scores_count_failures(const Scores *scores) {
    size_t failures = 0;
    for (size_t genome = 0; genome < scores->genomes; genome++)
        for (size_t trial = 0; trial < scores->trials; trial++)
            failures += !isfinite(scores_fitness(scores, genome, trial));
    return failures;
}
