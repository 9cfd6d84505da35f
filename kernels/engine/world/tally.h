// A world's tally of the field that MEAN_OF and SCALE_OF name. It lies after the world's state, and
// src/engine/world/observations.h describes it.
#ifndef SIMRUN_WORLD_TALLY_H
#define SIMRUN_WORLD_TALLY_H

#include <engine/world/worker.h>

#if SIMRUN_IN_REGISTERS
#define SIMRUN_UNROLL_OBSERVED SIMRUN_GPU_UNROLL
#else
#define SIMRUN_UNROLL_OBSERVED SIMRUN_GPU_UNROLL_PARTLY
#endif

// Welford's update, with every agent's numbers.
SIMRUN_INLINE void simrun_tally_observed(const simrun_worker *k) {
#if SIMRUN_OBSERVED
    if (k->wave.trial_set < SIMRUN_FIRST_TRAINING_SET || k->number >= SIMRUN_OBSERVED_WORLDS)
        return;
    global real *tally = (global real *)((global uchar *)k->stored_world + SIMRUN_TALLY_OFFSET);
    global real *means = tally + 1, *squares = means + SIMRUN_OBSERVED;
    for (int agent = 0; agent < SIMRUN_AGENTS; agent++) {
        real share = 1 / ++tally[0];
        int first = SIMRUN_FIRST_OBSERVED_WORD + agent * SIMRUN_WORDS(Agent);
        SIMRUN_UNROLL_OBSERVED for (int i = 0; i < SIMRUN_OBSERVED; i++) {
            real value = SIMRUN_REAL_OF(k->world->words[first + i]), surprise = value - means[i];
            real mean = means[i] + share * surprise;
            means[i] = mean;
            squares[i] += surprise * (value - mean);
        }
    }
#endif
}

#endif
