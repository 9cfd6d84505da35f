// The author's own Markov kernel: the header that a chain model includes first.
#ifndef SIMRUN_CHAIN_H
#define SIMRUN_CHAIN_H

#include <simrun/context.h>
#include <simrun/library.h>
#include <simrun/math/builtins.h>

// `world` is the chain, and `step` the sweep, of `steps` with warm-up included.
typedef struct {
    SIMRUN_CONTEXT_MEMBERS;
    int lane;
    real beta;
    constant char *simrun_failure;
} Context;

#include <simrun/failure.h>

// Waits for the chain's other lanes, and makes their writes to State visible.
SIMRUN_INLINE void sync_lanes(void) {
#if SIMRUN_LANES > 1 && SIMRUN_GROUP_CHAINS > 1
    // Chains in one NVIDIA warp may meet different numbers of times, so each names its own lanes.
    uint first_lane = get_local_id(0) / SIMRUN_LANES * SIMRUN_LANES;
    __asm__ volatile("bar.warp.sync %0;" ::"r"(((1u << SIMRUN_LANES) - 1) << first_lane)
                     : "memory");
#elif SIMRUN_LANES > 1
    SIMRUN_BARRIER(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
#endif
}

#endif
