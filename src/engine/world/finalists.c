#include "engine/world/finalists.h"

#include <string.h>

#include "engine/world/optimizers/ranking.h"

bool finalists_open(Arena *arena, size_t bytes, size_t generations, size_t stages, size_t others,
                    Finalists *finalists, Error *err) {
    *finalists = (Finalists){bytes, generations, stages, .room = stages + others};
    return NEW(arena, finalists->genomes, finalists->room * bytes, err) &&
           NEW(arena, finalists->fitness, finalists->room, err);
}

void finalists_offer(Finalists *finalists, size_t generation, const void *genome, double fitness) {
    size_t stage = generation * finalists->stages / finalists->generations;
    if (stage < finalists->count && is_fitter(finalists->fitness[stage], fitness))
        return;
    finalists->count = stage;
    finalists->fitness[stage] = fitness;
    finalists_add(finalists, genome);
}

void finalists_add(Finalists *finalists, const void *genome) {
    memcpy(finalists->genomes + finalists->count++ * finalists->bytes, genome, finalists->bytes);
}

size_t finalists_best(const Finalists *finalists) {
    size_t best = 0;
    for (size_t i = 1; i < finalists->count; i++)
        if (!is_fitter(finalists->fitness[best], finalists->fitness[i]))
            best = i;
    return best;
}
