// What a work-item knows of its chain. A group holds SIMRUN_GROUP_CHAINS chains side by side, each
// with SIMRUN_SLICES work-items that share its observations. Slice 0, the leader, runs the sampler.
// With SIMRUN_SLICE_GROUPS over 1, that many groups each evaluate a part: see relay.cl.
#ifndef SIMRUN_WORKER_H
#define SIMRUN_WORKER_H

#include <engine/posterior/protocol.h>
#include <engine/wide.h>

#define SIMRUN_GROUP (SIMRUN_GROUP_CHAINS * SIMRUN_SLICES)

// Whether all of a group's work-items must evaluate together, as they must on tensor cores too.
#define SIMRUN_IN_STEP (SIMRUN_SLICES > 1 || SIMRUN_COLUMNS > 0)

#if SIMRUN_DIMENSION <= SIMRUN_MOST_UNROLLED
#define SIMRUN_UNROLL SIMRUN_GPU_UNROLL
#else
#define SIMRUN_UNROLL SIMRUN_GPU_UNROLL_PARTLY
#endif

#define SIMRUN_EACH(k) SIMRUN_UNROLL for (int k = 0; k < SIMRUN_DIMENSION; k++)

// A chain's rows in global memory are interleaved with those of its group, for coalesced access.
#define SIMRUN_ROW(rows, k) (rows)[(k)*SIMRUN_GROUP_CHAINS]

SIMRUN_INLINE global real *simrun_rows_of(global real *buffer, size_t chain, size_t rows) {
    return buffer + chain / SIMRUN_GROUP_CHAINS * rows * SIMRUN_GROUP_CHAINS +
           chain % SIMRUN_GROUP_CHAINS;
}

SIMRUN_INLINE global real *simrun_vector(global real *rows, int number) {
    return &SIMRUN_ROW(rows, (size_t)number * SIMRUN_DIMENSION);
}

// The storage that `shared` points to: the parameters and their adjoints, and the position,
// gradient and momentum in free coordinates.
typedef struct {
    Params params, adjoints;
    real x[SIMRUN_DIMENSION], g[SIMRUN_DIMENSION], r[SIMRUN_DIMENSION];
} simrun_storage;

_Static_assert(sizeof(simrun_storage) <= SIMRUN_STORAGE_BYTES, "the host's estimate is too small");

// Buffers are aligned, and a compiler that knows it can join neighbouring loads.
typedef struct __attribute__((aligned(16))) {
    Data fields;
} simrun_aligned_data;

typedef real simrun_quad __attribute__((ext_vector_type(4)));

typedef struct {
    simrun_launch launch;
    uint chain, slice;
    uint share, shares; // of the observations: the slice, counted over all the chain's groups
    bool leads;
    global const Data *data;
    global const void *tiles; // the data again, for strips or tensor cores
    global const real *metric;
    global real *guides; // for an ensemble, the states of all the job's chains
    global real *position, *gradient, *status, *scratch, *draws;
    global ulong *tallies;
    simrun_fault *fault;
    global simrun_chain_fault *report;
    local real *exchange;
    shared Params *params, *adjoints;
    shared real *x, *g, *r;
} simrun_worker;

SIMRUN_INLINE uint simrun_padded_chains(simrun_launch launch) {
    return (launch.chains + SIMRUN_GROUP_CHAINS - 1) / SIMRUN_GROUP_CHAINS * SIMRUN_GROUP_CHAINS;
}

// The chain's number in the whole job.
SIMRUN_INLINE uint simrun_world(const simrun_worker *w) {
    return w->launch.first_chain + w->chain;
}

#define SIMRUN_STATUS(w, row) (w)->status[(size_t)(row)*simrun_padded_chains((w)->launch)]

// Separate private variables, so that one dynamic index does not push them all out of registers.
#ifdef SIMRUN_SHARED_IS_private
#define SIMRUN_STORAGE       \
    Params params, adjoints; \
    real x[SIMRUN_DIMENSION], g[SIMRUN_DIMENSION], r[SIMRUN_DIMENSION]
#define SIMRUN_STORED(name) name
#elif defined(SIMRUN_SHARED_IS_local)
#define SIMRUN_STORAGE local simrun_storage storage[SIMRUN_GROUP]
#define SIMRUN_STORED(name) storage[get_local_id(0)].name
#else
#define SIMRUN_STORAGE
#define SIMRUN_STORED(name) spill[SIMRUN_ITEM].name
#endif

// A row of the slices' exchange; the padding avoids bank conflicts.
#define SIMRUN_EXCHANGE_ROW (SIMRUN_GROUP + SIMRUN_GROUP_CHAINS)

// Every kernel takes the same arguments; the meaning of `extra` is its own.
#define SIMRUN_PARAMETERS                                                                         \
    simrun_launch launch, global const simrun_aligned_data *restrict data,                        \
        global const simrun_quad *restrict metric, global real *restrict states,                  \
        global real *restrict status, global real *restrict scratch, global real *restrict draws, \
        global ulong *tallies, global simrun_storage *spill, global uchar *extra,                 \
        global const void *restrict tiles, global uchar *pauses, global simrun_chain_fault *report
#define SIMRUN_ENTRY(name) \
    kernel __attribute__((reqd_work_group_size(SIMRUN_GROUP, 1, 1))) void name(SIMRUN_PARAMETERS)

#if SIMRUN_GPU || SIMRUN_GROUP > 1 || defined(SIMRUN_SHARED_IS_local)
#define SIMRUN_KERNEL SIMRUN_ENTRY
#define SIMRUN_ITEM get_global_id(0)
#define SIMRUN_ITEMS get_global_size(0)
#define SIMRUN_IN_GROUP get_local_id(0)
#define SIMRUN_GROUP_NUMBER get_group_id(0)
#define SIMRUN_EXCHANGE                                                                  \
    local real exchange[SIMRUN_IN_STEP ? SIMRUN_EXCHANGE_ROWS * SIMRUN_EXCHANGE_ROW : 1] \
        __attribute__((aligned(16)))
#else
#define SIMRUN_KERNEL(name)                                                                      \
    SIMRUN_OUT_OF_LINE void name##_body(SIMRUN_PARAMETERS, size_t item, size_t items);           \
    SIMRUN_ENTRY(name) {                                                                         \
        name##_body(launch, data, metric, states, status, scratch, draws, tallies, spill, extra, \
                    tiles, pauses, report, get_global_id(0), get_global_size(0));                \
    }                                                                                            \
    SIMRUN_OUT_OF_LINE void name##_body(SIMRUN_PARAMETERS, size_t item, size_t items)
#define SIMRUN_ITEM item
#define SIMRUN_ITEMS items
#define SIMRUN_IN_GROUP 0
#define SIMRUN_GROUP_NUMBER item
#define SIMRUN_EXCHANGE local real *exchange = 0
#endif

// Opens a kernel: declares the storage, and `w` for this work-item. Buffers are padded to whole
// groups, since every work-item of a split group must reach its barriers.
#define SIMRUN_WORKER(w) SIMRUN_WORKER_OF_PART(w, 0, 1)
#define SIMRUN_WORKER_OF_PART(w, part, parts)                                                      \
    SIMRUN_EXCHANGE;                                                                               \
    SIMRUN_STORAGE;                                                                                \
    uint slice = SIMRUN_SLICES > 1 ? SIMRUN_IN_GROUP / SIMRUN_GROUP_CHAINS : 0;                    \
    uint chain =                                                                                   \
        SIMRUN_GROUP_NUMBER / (parts)*SIMRUN_GROUP_CHAINS + SIMRUN_IN_GROUP % SIMRUN_GROUP_CHAINS; \
    global real *state = simrun_rows_of(states, chain, 2 * SIMRUN_DIMENSION);                      \
    simrun_fault fault = {0};                                                                      \
    const simrun_worker worker = {.launch = launch,                                                \
                                  .chain = chain,                                                  \
                                  .slice = slice,                                                  \
                                  .share = (part)*SIMRUN_SLICES + slice,                           \
                                  .shares = (parts)*SIMRUN_SLICES,                                 \
                                  .leads = slice == 0,                                             \
                                  .data = &data->fields,                                           \
                                  .tiles = tiles,                                                  \
                                  .metric = (global const real *)metric,                           \
                                  .guides = (global real *)extra,                                  \
                                  .position = state,                                               \
                                  .gradient = simrun_vector(state, 1),                             \
                                  .status = status + chain,                                        \
                                  .scratch = simrun_rows_of(scratch, chain, SIMRUN_SCRATCH_ROWS),  \
                                  .draws = draws,                                                  \
                                  .tallies = tallies + (size_t)chain * SIMRUN_TALLIES,             \
                                  .fault = &fault,                                                 \
                                  .report = report,                                                \
                                  .exchange = exchange,                                            \
                                  .params = &SIMRUN_STORED(params),                                \
                                  .adjoints = &SIMRUN_STORED(adjoints),                            \
                                  .x = SIMRUN_STORED(x),                                           \
                                  .g = SIMRUN_STORED(g),                                           \
                                  .r = SIMRUN_STORED(r)},                                          \
                        *const w = &worker

// Without barriers to reach, padding need not run.
SIMRUN_INLINE bool simrun_is_idle(const simrun_worker *w) {
    return !SIMRUN_IN_STEP && w->chain >= w->launch.chains;
}

// Makes each sum over the coordinates of SIMRUN_EACH a sum over all of the chain's.
SIMRUN_INLINE void simrun_sum_coordinates(const simrun_worker *w, real *sums, int count) {}

SIMRUN_INLINE void simrun_load(shared real *to, global const real *rows) {
    SIMRUN_EACH(k) to[k] = SIMRUN_ROW(rows, k);
}

SIMRUN_INLINE void simrun_store(global real *rows, shared const real *from) {
    SIMRUN_EACH(k) SIMRUN_ROW(rows, k) = from[k];
}

SIMRUN_INLINE void simrun_copy(global real *to, global const real *from) {
    SIMRUN_EACH(k) SIMRUN_ROW(to, k) = SIMRUN_ROW(from, k);
}

#endif
