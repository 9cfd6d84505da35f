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

// Welford's update, with every agent's numbers after step `at`. So many lanes share them.
SIMRUN_INLINE void simrun_tally_observed(const simrun_worker *k, int at, int lane, int lanes) {
#if SIMRUN_OBSERVED
    if (k->wave.trial_set < SIMRUN_FIRST_TRAINING_SET || k->number >= SIMRUN_OBSERVED_WORLDS)
        return;
    global real *tally = (global real *)((global uchar *)k->stored_world + SIMRUN_TALLY_OFFSET);
    global real *means = tally + 1, *squares = means + SIMRUN_OBSERVED;
    for (int agent = 0; agent < SIMRUN_AGENTS; agent++) {
        real count = (real)at * SIMRUN_AGENTS + agent + 1, share = 1 / count;
        if (lane == 0)
            tally[0] = count;
        int first = SIMRUN_FIRST_OBSERVED_WORD + agent * SIMRUN_WORDS(Agent);
        SIMRUN_UNROLL_OBSERVED for (int i = lane; i < SIMRUN_OBSERVED; i += lanes) {
            real value = SIMRUN_REAL_OF(k->world->words[first + i]), surprise = value - means[i];
            real mean = means[i] + share * surprise;
            means[i] = mean;
            squares[i] += surprise * (value - mean);
        }
    }
#endif
}

#endif
