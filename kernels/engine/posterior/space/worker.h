// What a work-item knows of its chain, and the vector space that the samplers are written for. Its
// two forms are work_item.h and work_group.h. Each defines:
//
//   SIMRUN_KERNEL, SIMRUN_WORKER     which open a kernel
//   SIMRUN_FIRST_OWN, _OWN_STRIDE    the coordinates that this work-item keeps
//   SIMRUN_EACH_IN_TURN              a loop over those
//   SIMRUN_EVERY                     a loop over all, for a work-item that goes through them alone
//   SIMRUN_RECORDS                   whether it is the one that stores the chain's scalars
//   simrun_sum_coordinates           which completes sums that were taken with SIMRUN_EACH, as
//                                    simrun_total_ and simrun_greatest_of_coordinates do theirs
//   simrun_draw_normals
#ifndef SIMRUN_WORKER_H
#define SIMRUN_WORKER_H

#include <engine/posterior/protocol.h>
#include <engine/wide.h>
#include <simrun/rng.h>
#include <squad/tickets.h>

#define SIMRUN_EACH(k) SIMRUN_UNROLL SIMRUN_EACH_IN_TURN(k)

// A chain's rows in global memory are interleaved with those of its group, for coalesced access.
#define SIMRUN_ROW(rows, k) (rows)[(k)*SIMRUN_GROUP_CHAINS]

SIMRUN_INLINE global real *simrun_rows_of(global real *buffer, size_t chain, size_t rows) {
    return buffer + chain / SIMRUN_GROUP_CHAINS * rows * SIMRUN_GROUP_CHAINS +
           chain % SIMRUN_GROUP_CHAINS;
}

SIMRUN_INLINE global real *simrun_vector(global real *rows, int number) {
    return &SIMRUN_ROW(rows, (size_t)number * SIMRUN_DIMENSION);
}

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
#if SIMRUN_BY_GROUP
    simrun_work_group *group;
    local float4 *slopes; // of a round of the team's terms
#endif
    shared Params *params;
    SIMRUN_ADJOINTS Params *adjoints;
    SIMRUN_COORDINATES real *x, *g, *r; // the position, gradient and momentum in free coordinates
} simrun_worker;

SIMRUN_INLINE uint simrun_padded_chains(simrun_launch launch) {
    return (launch.chains + SIMRUN_GROUP_CHAINS - 1) / SIMRUN_GROUP_CHAINS * SIMRUN_GROUP_CHAINS;
}

// The chain's number in the whole job.
SIMRUN_INLINE uint simrun_world(const simrun_worker *w) {
    return w->launch.first_chain + w->chain;
}

#define SIMRUN_STATUS(w, row) (w)->status[(size_t)(row)*simrun_padded_chains((w)->launch)]

// Every kernel takes the same arguments; the meaning of `extra` is its own.
#define SIMRUN_PARAMETERS                                                                         \
    simrun_launch launch, global const simrun_aligned_data *restrict data,                        \
        global const simrun_quad *restrict metric, global real *restrict states,                  \
        global real *restrict status, global real *restrict scratch, global real *restrict draws, \
        global ulong *tallies, global uchar *spill, global uchar *extra,                          \
        global const simrun_quad *restrict tiles, global uchar *pauses,                           \
        global simrun_chain_fault *report, global const simrun_tuning *restrict tunings
#define SIMRUN_ENTRY(name)                                                                       \
    kernel __attribute__((reqd_work_group_size(SIMRUN_GROUP_CHAINS * SIMRUN_SLICES, 1, 1))) void \
    name(SIMRUN_PARAMETERS SIMRUN_TICKETS)
#define SIMRUN_TAKE_PARAMETERS                \
    SIMRUN_OPEN_TICKET;                       \
    SIMRUN_TAKE_VALUE(simrun_launch, launch); \
    SIMRUN_TAKE_BUFFER(data);                 \
    SIMRUN_TAKE_BUFFER(metric);               \
    SIMRUN_TAKE_BUFFER(states);               \
    SIMRUN_TAKE_BUFFER(status);               \
    SIMRUN_TAKE_BUFFER(scratch);              \
    SIMRUN_TAKE_BUFFER(draws);                \
    SIMRUN_TAKE_BUFFER(tallies);              \
    SIMRUN_TAKE_BUFFER(spill);                \
    SIMRUN_TAKE_BUFFER(extra);                \
    SIMRUN_TAKE_BUFFER(tiles);                \
    SIMRUN_TAKE_BUFFER(pauses);               \
    SIMRUN_TAKE_BUFFER(report);               \
    SIMRUN_TAKE_BUFFER(tunings)

// The host chooses which tuning to pass, since a choice here costs a small model a fifth more
// registers on NVIDIA.
SIMRUN_INLINE simrun_launch simrun_tuned(simrun_launch launch, global const simrun_tuning *tuning) {
    launch.step_size = tuning->step_size;
    launch.trajectory_length = tuning->trajectory_length * launch.reach;
    return launch;
}

// The members of a worker that follow from those arguments.
#define SIMRUN_CHAIN_AT(number)                                                                   \
    .launch = simrun_tuned(launch, tunings), .chain = (number), .data = &data->fields,            \
    .tiles = tiles, .metric = (global const real *)metric, .guides = (global real *)extra,        \
    .position = simrun_rows_of(states, number, 2 * SIMRUN_DIMENSION),                             \
    .gradient = simrun_vector(simrun_rows_of(states, number, 2 * SIMRUN_DIMENSION), 1),           \
    .status = status + (number), .scratch = simrun_rows_of(scratch, number, SIMRUN_SCRATCH_ROWS), \
    .draws = draws, .tallies = tallies + (size_t)(number)*SIMRUN_TALLIES, .fault = &fault,        \
    .report = report, .exchange = exchange

#if SIMRUN_BY_GROUP
#include <engine/posterior/space/work_group.h>
#else
#include <engine/posterior/space/work_item.h>
#endif

SIMRUN_INLINE void simrun_load(SIMRUN_COORDINATES real *to, global const real *rows) {
    SIMRUN_EACH(k) to[k] = SIMRUN_ROW(rows, k);
}

SIMRUN_INLINE void simrun_store(global real *rows, SIMRUN_COORDINATES const real *from) {
    SIMRUN_EACH(k) SIMRUN_ROW(rows, k) = from[k];
}

SIMRUN_INLINE void simrun_copy(global real *to, global const real *from) {
    SIMRUN_EACH(k) SIMRUN_ROW(to, k) = SIMRUN_ROW(from, k);
}

#endif
