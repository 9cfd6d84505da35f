// The genomes from which the champion is chosen. A generation's highest score is partly luck, and
// generations meet different trials, so the finalists meet again on trials that they all share.
#pragma once

#include "base/arena.h"

typedef struct {
    size_t bytes; // of a genome
    size_t count, room;
    char *genomes;   // [room]
    double *fitness; // [room]
} Finalists;

MUST_USE bool finalists_open(Arena *arena, size_t bytes, size_t room, Finalists *finalists,
                             Error *err);

void finalists_add(Finalists *finalists, const void *genome);

// The fittest; of equals, the one entered last, which evolved for longest.
size_t finalists_best(const Finalists *finalists);

// The winners are the highest scorer of each stage of the run. Stages begin one generation long,
// and join in pairs whenever there would be more than this many. So they do not depend on how long
// the run is to be.
enum { MOST_STAGES = 64 };

size_t winners_after(size_t generations);

// Takes the winner of each generation in turn.
void winners_offer(Finalists *winners, size_t generation, const void *genome, double fitness);

// Divides the winners into `parts`, at most as many as there are, and enters the best of each.
void finalists_add_winners(Finalists *finalists, const Finalists *winners, size_t parts);
