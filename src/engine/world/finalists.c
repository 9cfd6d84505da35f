#include "engine/world/finalists.h"

#include <string.h>

#include "base/numbers.h"
#include "engine/ranking.h"

bool finalists_open(Arena *arena, size_t bytes, size_t room, Finalists *finalists, Error *err) {
    *finalists = (Finalists){.bytes = bytes, .room = room};
    return NEW(arena, finalists->genomes, room * bytes, err) &&
           NEW(arena, finalists->fitness, room, err);
}

void finalists_add(Finalists *finalists, const void *genome) {
    memmove(finalists->genomes + finalists->count++ * finalists->bytes, genome, finalists->bytes);
}

static size_t best_among(const Finalists *finalists, size_t first, size_t end) {
    size_t best = first;
    for (size_t i = first + 1; i < end; i++)
        if (!ranks_above(finalists->fitness[best], finalists->fitness[i]))
            best = i;
    return best;
}

size_t finalists_best(const Finalists *finalists) {
    return best_among(finalists, 0, finalists->count);
}

void finalists_add_winners(Finalists *finalists, const Finalists *winners, size_t parts) {
    for (size_t part = 0; part < parts; part++) {
        size_t best = best_among(winners, divide_up(part * winners->count, parts),
                                 divide_up((part + 1) * winners->count, parts));
        finalists->fitness[finalists->count] = winners->fitness[best];
        finalists_add(finalists, winners->genomes + best * winners->bytes);
    }
}

static size_t stage_length(size_t generations) {
    size_t length = 1;
    while (generations > MOST_STAGES * length)
        length *= 2;
    return length;
}

size_t winners_after(size_t generations) {
    return divide_up(generations, stage_length(generations));
}

void winners_offer(Finalists *winners, size_t generation, const void *genome, double fitness) {
    size_t length = stage_length(generation + 1), stage = generation / length;
    if (length > stage_length(generation)) {
        Finalists pairs = *winners;
        winners->count = 0;
        finalists_add_winners(winners, &pairs, MOST_STAGES / 2);
    }
    if (stage < winners->count && ranks_above(winners->fitness[stage], fitness))
        return;
    winners->count = stage;
    winners->fitness[stage] = fitness;
    finalists_add(winners, genome);
}
