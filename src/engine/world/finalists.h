// The genomes from which the champion is chosen. A generation's highest score is partly luck, and
// generations meet different trials, so the finalists meet again on trials that they all share.
#pragma once

#include "base/arena.h"

typedef struct {
    size_t bytes;       // of a genome
    size_t generations; // in the run
    size_t stages;      // equal parts of the run; each one's highest scorer is a finalist
    size_t count, room;
    char *genomes;   // [room]
    double *fitness; // [room]
} Finalists;

// Makes room for the stages' winners, and for `others` more.
MUST_USE bool finalists_open(Arena *arena, size_t bytes, size_t generations, size_t stages,
                             size_t others, Finalists *finalists, Error *err);

// Takes the winner of each generation in turn. `stages` is at most `generations`.
void finalists_offer(Finalists *finalists, size_t generation, const void *genome, double fitness);

// Enters one of the others, after the last generation.
void finalists_add(Finalists *finalists, const void *genome);

// The fittest; of equals, the one entered last, which evolved for longest.
size_t finalists_best(const Finalists *finalists);
