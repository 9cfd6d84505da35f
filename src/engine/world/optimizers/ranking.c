#include "engine/world/optimizers/ranking.h"

#include <stdlib.h>

static int compare(const void *first, const void *second) {
    const Ranked *a = first, *b = second;
    int by_fitness = is_fitter(b->fitness, a->fitness) - is_fitter(a->fitness, b->fitness);
    return by_fitness ? by_fitness : (a->index > b->index) - (a->index < b->index);
}

void ranking_sort(Ranked *ranking, size_t count) {
    qsort(ranking, count, sizeof *ranking, compare);
}

size_t ranking_end_of_tie(const Ranked *ranking, size_t count, size_t rank) {
    size_t end = rank + 1;
    while (end < count && !is_fitter(ranking[rank].fitness, ranking[end].fitness))
        end++;
    return end;
}
