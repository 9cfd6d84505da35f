// What a work-item knows of its chain. A group holds SIMRUN_GROUP_CHAINS chains, each of
// SIMRUN_LANES neighbouring work-items.
#ifndef SIMRUN_LANE_H
#define SIMRUN_LANE_H

#include <engine/chain/protocol.h>
#include <simrun/chain.h>

// Lanes share out a copy word by word.
typedef union {
    State state;
    uint words[SIMRUN_STATE_WORDS];
} simrun_slot;

_Static_assert(sizeof(simrun_slot) == 4 * SIMRUN_STATE_WORDS, "the host lays out other slots");

#if SIMRUN_STATE_WORDS <= 128 && SIMRUN_LANES == 1
#define SIMRUN_SLOT_UNROLL SIMRUN_GPU_UNROLL
#else
#define SIMRUN_SLOT_UNROLL
#endif

#define SIMRUN_COPY_SLOT(to, from, lane)                                                  \
    SIMRUN_SLOT_UNROLL for (uint k = lane; k < SIMRUN_STATE_WORDS; k += SIMRUN_LANES)(to) \
        ->words[k] = (from)->words[k]

typedef struct {
    simrun_sweep_launch launch;
    real2 betas; // at the start and the end of the schedule
    uint chain, lane;
    global const Data *data;
    shared simrun_slot *slot;
    global simrun_slot *home; // where the state rests between launches
    global simrun_slot *best;
    global real *best_score, *score; // the second only with tempering
    global simrun_record *record;
    global simrun_chain_failure *failure;
} simrun_lane;

#ifdef SIMRUN_SHARED_IS_private
#define SIMRUN_STORAGE simrun_slot storage
#define SIMRUN_SLOT (&storage)
#elif defined(SIMRUN_SHARED_IS_local)
#define SIMRUN_STORAGE local simrun_slot storage[SIMRUN_GROUP_CHAINS]
#define SIMRUN_SLOT (storage + place)
#else
#define SIMRUN_STORAGE
#define SIMRUN_SLOT (states + chain)
#endif

#define SIMRUN_KERNEL(name)                                                                        \
    kernel __attribute__((reqd_work_group_size(SIMRUN_GROUP_CHAINS * SIMRUN_LANES, 1, 1))) void    \
    name(simrun_sweep_launch launch, real2 betas, global const Data *restrict data,                \
         global simrun_slot *states, global simrun_slot *best_states, global real *best_scores,    \
         global simrun_record *records, global uchar *batch, global simrun_chain_failure *failure, \
         global real *scores)

// Opens a kernel: declares the storage, and `me` for this work-item. Only groups of several chains
// have places to spare, and they have no barrier that an early return could miss.
#define SIMRUN_LANE(me)                                                         \
    SIMRUN_STORAGE;                                                             \
    uint place = SIMRUN_GROUP_CHAINS > 1 ? get_local_id(0) / SIMRUN_LANES : 0;  \
    uint chain = get_group_id(0) * SIMRUN_GROUP_CHAINS + place;                 \
    if (SIMRUN_GROUP_CHAINS > 1 && chain >= launch.chains)                      \
        return;                                                                 \
    const simrun_lane own = {.launch = launch,                                  \
                             .betas = betas,                                    \
                             .chain = chain,                                    \
                             .lane = (uint)get_local_id(0) % SIMRUN_LANES,      \
                             .data = data,                                      \
                             .slot = SIMRUN_SLOT,                               \
                             .home = states + chain,                            \
                             .best = best_states + SIMRUN_SCORED * chain,       \
                             .best_score = best_scores + SIMRUN_SCORED * chain, \
                             .score = scores + SIMRUN_TEMPERED * chain,         \
                             .record = records + SIMRUN_SCORED * chain,         \
                             .failure = failure},                               \
                      *const me = &own

SIMRUN_INLINE void simrun_load_state(const simrun_lane *me) {
#ifndef SIMRUN_SHARED_IS_global
    SIMRUN_COPY_SLOT(me->slot, me->home, me->lane);
    sync_lanes();
#endif
}

// The lanes have met since the last change.
SIMRUN_INLINE void simrun_save_state(const simrun_lane *me) {
#ifndef SIMRUN_SHARED_IS_global
    SIMRUN_COPY_SLOT(me->home, me->slot, me->lane);
#endif
}

#endif
