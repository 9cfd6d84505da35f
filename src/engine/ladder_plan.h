// The spacing of a ladder for non-reversible parallel tempering (Syed, Bouchard-Cote, Deligiannidis
// and Doucet, 2022). Rung 0 is the chain that is kept.
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { MOST_RUNGS = 64 }; // below the top

typedef struct {
    size_t bottom;                 // the last rung; 0 without a ladder
    double powers[MOST_RUNGS + 1]; // falling from 1 to 0
    size_t scans;                  // since it was last spaced
    double barrier;                // the sum of the swaps' rejection rates then
} LadderPlan;

LadderPlan ladder_plan_first(void);

// Counts a scan of so many chains, and says whether there have been enough to go by.
bool ladder_plan_is_due(LadderPlan *plan, size_t chains);

// `rejections[i]` is the sum, over those scans and chains, of the chance that rung i could not swap
// with the one above. Gives every pair the same rate, with at most `most` rungs below the top.
void ladder_plan_respace(LadderPlan *plan, const double *rejections, size_t chains, size_t most);

// Even and odd pairs take turns, so a point that has just risen is next offered to rise again.
static inline bool ladder_has_turn(size_t rung, size_t scan) {
    return (rung + scan) % 2;
}
