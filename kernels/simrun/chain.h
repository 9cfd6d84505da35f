// The author's own Markov kernel: the header that a chain model includes first.
#ifndef SIMRUN_CHAIN_H
#define SIMRUN_CHAIN_H

#include <simrun/builtins.h>
#include <simrun/context.h>
#include <simrun/library.h>

// `world` is the chain. `step` counts sweeps, warm-up included.
typedef struct {
    SIMRUN_CONTEXT_MEMBERS;
    real beta; // 1 unless annealing
    int lane;
} Context;

#endif
