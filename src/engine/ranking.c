#include "engine/ranking.h"

#include <stdlib.h>

static int compare(const void *first, const void *second) {
    const Ranked *a = first, *b = second;
    int by_score = ranks_above(b->score, a->score) - ranks_above(a->score, b->score);
    return by_score ? by_score : (a->index > b->index) - (a->index < b->index);
}

void ranking_sort(Ranked *ranking, size_t count) {
    qsort(ranking, count, sizeof *ranking, compare);
}

size_t ranking_end_of_tie(const Ranked *ranking, size_t count, size_t rank) {
    size_t end = rank + 1;
    while (end < count && !ranks_above(ranking[rank].score, ranking[end].score))
        end++;
    return end;
}
