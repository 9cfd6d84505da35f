// What a work-item knows of its world. A group holds SIMRUN_GROUP_WORLDS worlds, each with
// SIMRUN_LANES neighbouring work-items that share its agents, or the joints of its robot. Lane 0
// runs the world's own hooks.
#ifndef SIMRUN_WORLD_WORKER_H
#define SIMRUN_WORLD_WORKER_H

#include <engine/world/protocol.h>

#define SIMRUN_GROUP (SIMRUN_GROUP_WORLDS * SIMRUN_LANES)

// Structs move between address spaces as whole words.
typedef simrun_bits simrun_word;
#define SIMRUN_WORDS(Type) ((int)((sizeof(Type) + sizeof(simrun_word) - 1) / sizeof(simrun_word)))

typedef union {
    World fields;
    simrun_word words[SIMRUN_WORDS(World)];
} simrun_world;

// Each is followed by what its rigid bodies keep, if it has any.
SIMRUN_INLINE global simrun_world *simrun_world_at(global simrun_world *worlds, size_t index) {
    return (global simrun_world *)((global uchar *)worlds + index * SIMRUN_WORLD_BYTES);
}

typedef union {
    Genome fields;
    simrun_word words[SIMRUN_WORDS(Genome)];
} simrun_genome;

// An odd number of words puts the same field of neighbouring worlds in different memory banks.
typedef union {
    struct {
        simrun_world world;
        simrun_genome genome;
    } parts;
    simrun_word padded[(SIMRUN_WORDS(World) + SIMRUN_WORDS(Genome)) | 1];
} simrun_slot;

// Buffers are aligned, and a compiler that knows it can join neighbouring loads.
typedef struct __attribute__((aligned(16))) {
    Data fields;
} simrun_aligned_data;

typedef struct {
    simrun_wave wave;
    uint slot, lane;
    uint index;  // of the world in the wave
    bool exists; // the last group may have work-items to spare
    ulong number;
    uint trial;
    global const Data *data;
    global simrun_news *news;
    global simrun_world *stored_world;
    global simrun_genome *stored_genome;
    shared simrun_world *world;
    shared simrun_genome *genome;
} simrun_worker;

// Separate private variables, so that a dynamic index into one leaves the other in registers.
#ifdef SIMRUN_SHARED_IS_private
#define SIMRUN_STORAGE      \
    simrun_world own_world; \
    simrun_genome own_genome
#define SIMRUN_IN_USE(name) (&own_##name)
#elif defined(SIMRUN_SHARED_IS_local)
#define SIMRUN_STORAGE local simrun_slot slots[SIMRUN_GROUP_WORLDS]
#define SIMRUN_IN_USE(name) (&slots[slot].parts.name)
#else
#define SIMRUN_STORAGE
#define SIMRUN_IN_USE(name) stored_##name
#endif

// Every rollout kernel takes the same arguments. `spill` holds agents' copies that are too large
// for private memory, and `workspaces` are for rigid bodies or a robot's contacts.
#define SIMRUN_KERNEL(name)                                                             \
    kernel __attribute__((reqd_work_group_size(SIMRUN_GROUP, 1, 1))) void name(         \
        simrun_wave wave, global const simrun_aligned_data *restrict data,              \
        global simrun_genome *restrict genomes, global simrun_world *worlds,            \
        global simrun_episode *episodes, global real *scores, global simrun_news *news, \
        global Agent *spill, global uchar *workspaces)

// Opens a kernel: declares the storage, and `k` for this work-item.
#define SIMRUN_WORKER(k)                                                              \
    SIMRUN_STORAGE;                                                                   \
    const uint slot = get_local_id(0) / SIMRUN_LANES;                                 \
    const uint index = get_group_id(0) * SIMRUN_GROUP_WORLDS + slot;                  \
    const ulong in_row = wave.first + index;                                          \
    global simrun_world *stored_world = simrun_world_at(worlds, index);               \
    global simrun_genome *stored_genome = genomes + in_row / wave.trials;             \
    const simrun_worker worker = {.wave = wave,                                       \
                                  .slot = slot,                                       \
                                  .lane = get_local_id(0) % SIMRUN_LANES,             \
                                  .index = index,                                     \
                                  .exists = index < wave.worlds,                      \
                                  .number = wave.first_genome * wave.trials + in_row, \
                                  .trial = in_row % wave.trials,                      \
                                  .data = &data->fields,                              \
                                  .news = news,                                       \
                                  .stored_world = stored_world,                       \
                                  .stored_genome = stored_genome,                     \
                                  .world = SIMRUN_IN_USE(world),                      \
                                  .genome = SIMRUN_IN_USE(genome)},                   \
                        *const k = &worker

// All work-items of a group come here together, whether their worlds run, are done or are absent.
SIMRUN_INLINE void simrun_meet(void) {
#if SIMRUN_LANES > 1 && defined(SIMRUN_SHARED_IS_global)
    SIMRUN_BARRIER(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
#elif SIMRUN_LANES > 1
    SIMRUN_BARRIER(CLK_LOCAL_MEM_FENCE);
#endif
}

#if SIMRUN_IN_REGISTERS
#define SIMRUN_UNROLL_WORDS SIMRUN_GPU_UNROLL
#else
#define SIMRUN_UNROLL_WORDS
#endif

// Each lane copies its share. Global structs are used where they lie.
#ifdef SIMRUN_SHARED_IS_global
#define SIMRUN_COPY(k, Type, to, from) (void)0
#else
#define SIMRUN_COPY(k, Type, to, from)                                                         \
    SIMRUN_UNROLL_WORDS for (int i = (k)->lane; i < SIMRUN_WORDS(Type); i += SIMRUN_LANES)(to) \
        ->words[i] = (from)->words[i]
#endif

SIMRUN_INLINE void simrun_load(const simrun_worker *k) {
    SIMRUN_COPY(k, World, k->world, k->stored_world);
    SIMRUN_COPY(k, Genome, k->genome, k->stored_genome);
}

SIMRUN_INLINE void simrun_store(const simrun_worker *k) {
    SIMRUN_COPY(k, World, k->stored_world, k->world);
}

// Genomes that meet the same trials get the same streams.
SIMRUN_INLINE ulong simrun_stream_of_trial(const simrun_worker *k) {
    uint trials = k->wave.trials;
    uint first = k->wave.pairs_differ ? (uint)k->number / (2 * trials) * trials : 0;
    return (ulong)k->wave.trial_set << SIMRUN_TRIAL_BITS | (first + k->trial);
}

// Declares `fault`, and `c` with a stream that does not depend on the layout.
#define SIMRUN_CONTEXT(c, k, purpose, at_step, of_agent)                                      \
    simrun_fault fault = {0};                                                                 \
    Rng rng =                                                                                 \
        simrun_stream((k)->wave.seed, purpose, simrun_stream_of_trial(k), of_agent, at_step); \
    Context c = {.rng = &rng,                                                                 \
                 .world = (k)->number,                                                        \
                 .step = at_step,                                                             \
                 .steps = (k)->wave.steps,                                                    \
                 .agent = of_agent,                                                           \
                 .training = (k)->wave.trial_set >= SIMRUN_FIRST_TRAINING_SET,                \
                 .trial = (k)->trial,                                                         \
                 .trials = (k)->wave.trials}

// The first failure to arrive is the one reported.
SIMRUN_INLINE void simrun_announce(const simrun_worker *k, const Context *c, simrun_fault fault) {
    global simrun_news *news = k->news;
    if (!simrun_claim_failure(c, fault.check, &news->has_failed, news->message,
                              sizeof news->message))
        return;
    news->fault = fault;
    news->trial = c->trial;
    news->step = c->step;
    news->world_high = c->world >> 32;
    news->world_low = c->world;
}

// Follows every hook, with the agent that it changes or NULL. Returns whether the trial is lost,
// which stops nothing else.
SIMRUN_INLINE bool simrun_heed(const simrun_worker *k, const Context *c, simrun_fault fault,
                               const Agent *me) {
#if SIMRUN_CHECKS
    if (fault.check &&
        (simrun_has_nan_World(&k->world->fields) || (me && simrun_has_nan_Agent(me))))
        return true;
#endif
    simrun_announce(k, c, fault);
    return false;
}

// Where a world's lanes learn that its trial is lost.
#if SIMRUN_LANES == 1
typedef int *simrun_verdict;
#define simrun_lose(verdict) (*(verdict) = SIMRUN_LOST)
#else
typedef local int *simrun_verdict;
#define simrun_lose(verdict) atomic_max(verdict, SIMRUN_LOST)
#endif

// What every hook takes last.
#define SIMRUN_INPUTS(k) &(k)->world->fields, &(k)->genome->fields, (k)->data, &c, &fault

#endif
