// What the host and the rollout kernels agree on. Both languages read this file.
#ifndef SIMRUN_WORLD_PROTOCOL_H
#define SIMRUN_WORLD_PROTOCOL_H

#include <engine/fault.h>

// The purposes of a world's streams, as in simrun/rng.h. Results depend on these numbers.
enum {
    SIMRUN_PURPOSE_RESET = 128,
    SIMRUN_PURPOSE_ACT,
    SIMRUN_PURPOSE_INTERACT,
    SIMRUN_PURPOSE_ADVANCE,
    SIMRUN_PURPOSE_DONE,
    SIMRUN_PURPOSE_FITNESS,
    SIMRUN_PURPOSE_RANDOM_GENOME,
    SIMRUN_PURPOSE_SEARCH,
    SIMRUN_PURPOSE_MEASURE,
};

// A hook's stream has the agent for its lane, and set << SIMRUN_TRIAL_BITS | trial for its world.
// The genome has no part in it, unless pairs differ: then each numbers its trials on from the last.
enum {
    SIMRUN_TRIAL_BITS = 24,
    SIMRUN_MOST_TRIALS = 1 << SIMRUN_TRIAL_BITS,
    SIMRUN_MOST_AGENTS = 1 << 12,
};

// Sets of trials from this one on belong to the generations of an evolution, whose first worlds
// tally what they observe.
enum { SIMRUN_FIRST_TRAINING_SET = 2, SIMRUN_OBSERVED_WORLDS = 1024 };

enum { SIMRUN_MOST_FIXTURES = 1 << 12, SIMRUN_PAIRS_EACH = 12, SIMRUN_WIDEST_BUNDLE = 32 };

// The sizes of a world's simrun_memory, simrun_busy and simrun_workspace, in rigid/state.h.
#define SIMRUN_MEMORY_BYTES(bodies, real_bytes) \
    ((real_bytes) + (bodies) * (8 * (real_bytes) + SIMRUN_PAIRS_EACH * (8 + 5 * (real_bytes))))
#define SIMRUN_BUSY_BYTES(bodies, real_bytes) (288 + (bodies) * (15 * (real_bytes)))
#define SIMRUN_WORKSPACE_BYTES(bodies, real_bytes) \
    (512 + ((bodies) * (76 + 32 * SIMRUN_PAIRS_EACH) + 32 * SIMRUN_WIDEST_BUNDLE) * (real_bytes))

// The worlds that run side by side. The trials of the device's genomes are counted in a row, genome
// by genome, and a wave takes `worlds` of them from `first` on.
typedef struct {
    unsigned long seed;
    unsigned long first;
    unsigned long first_genome; // the number, in the whole run, of the device's first genome
    unsigned worlds, trials, trial_set, steps;
    unsigned first_step, end_step; // of this launch
    unsigned pairs_differ;         // each two genomes in turn meet trials of their own
} simrun_wave;

// What a world has besides its World.
typedef struct {
    int steps_run;
    int is_done; // SIMRUN_LOST, if so. simrun_score adds 1 + the first field of World with a NaN
} simrun_episode;

// The world holds a NaN, which ends and fails only that trial.
#define SIMRUN_LOST 2

// What the host learns after each launch.
typedef struct {
    unsigned reached; // the end of the last launch that a world outlived
    unsigned has_failed;
    unsigned trial, step; // of a hook that called fail_run, or failed a check
    unsigned world_high, world_low;
    simrun_fault fault;
    char message[240];
} simrun_news;

#endif
