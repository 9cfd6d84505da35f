// The chains on the device. Between launches, `states` and `status` are all that they are.
#pragma once

#include "engine/posterior/plan.h"
#include "engine/posterior/protocol.h"
#include "engine/posterior/relay.h"

struct Chains {
    Job *job;
    Plan plan;
    Share share;  // of plan.chains
    Tuner *tuner; // with any ladder below the chains
    Program *program;
    Kernel *start, *check_start, *refresh, *advance, *inherit;
    simrun_launch launch;
    size_t transitions; // made so far by each chain
    size_t sampled;     // of those, the ones that lead to draws
    bool defers_checks; // launches leave chains_heed_checks to the caller, and so need not wait

    Buffer *states, *status, *parents;
    Buffer *old_states, *old_status; // copies, of the chains of all ranks
    Buffer *tunings;                 // one simrun_tuning
    Buffer *approach_tunings;        // likewise, while each chain has a step size of its own
    Buffer *metric, *scratch, *draws, *tallies, *spill, *given, *tiles, *report;
    Relay relay;           // if plan.slice_groups is over 1
    void *row;             // room on the host for a row of old_status
    char *gathered_states; // and for old_states, once it is needed
};

// What a run needs on the device besides the chains themselves.
typedef struct {
    double draws_bytes;
    size_t work_items; // the most in any launch, if more than the chains' own
    const BufferRequest *others;
    size_t other_count;
} ChainsExtras;

// This rank's chains, in whole groups.
size_t chains_padded(const Chains *chains);

// The bytes of one number, of a row with one for each of those chains, and of all their states.
static inline size_t chains_real_size(const Chains *chains) {
    return scalar_size(chains->job->model.real);
}

static inline size_t chains_row_bytes(const Chains *chains) {
    return chains_padded(chains) * chains_real_size(chains);
}

static inline size_t chains_states_bytes(const Chains *chains) {
    return 2 * chains->plan.space.dimension * chains_row_bytes(chains);
}

// Builds `source`, which ends with the kernels wanted, and allocates for chains->share.
MUST_USE bool chains_open(Chains *chains, Source *source, ChainsExtras extras, Error *err);

// Where to point when the chains do not fit.
Origin chains_origin(const Chains *chains);

// Launches a SIMRUN_KERNEL, for all chains or on `items` work-items. `extra` may be NULL.
MUST_USE bool chains_launch(Chains *chains, Kernel *kernel, const Buffer *extra, Error *err);
MUST_USE bool chains_launch_on(Chains *chains, Kernel *kernel, size_t items, const Buffer *extra,
                               Error *err);

// Fails if one of the model's checks has. Nothing that follows a failure may be stored.
MUST_USE bool chains_heed_checks(Chains *chains, Error *err);

// Launches the sampler's kernel for the transitions that chains->launch describes.
MUST_USE bool chains_move(Chains *chains, const Buffer *extra, Error *err);

// Queues the next `count` transitions.
MUST_USE bool chains_advance(Chains *chains, size_t count, Error *err);

// A row of status, one value for each chain of all ranks.
MUST_USE bool chains_read_status(Chains *chains, int row, double *values, Error *err);
MUST_USE bool chains_write_status(Chains *chains, int row, const double *values, Error *err);

// The same for several rows, as values[row][chain].
MUST_USE bool chains_read_statuses(Chains *chains, size_t first, size_t rows, double *values,
                                   Error *err);
MUST_USE bool chains_clear_statuses(Chains *chains, size_t first, size_t rows, Error *err);

// The rows of status, with the vectors of the window.
size_t chains_status_rows(const Chains *chains);

// Make room for gathered_states, and fill it.
MUST_USE bool chains_allocate_gathered(Chains *chains, Error *err);
MUST_USE bool chains_gather_states(Chains *chains, Error *err);

// The first `count` of one chain's rows, from a buffer that has `rows` for each chain.
MUST_USE bool chains_read_rows(Chains *chains, Buffer *buffer, size_t rows, size_t chain,
                               size_t count, double *values, Error *err);

// Fill old_states and old_status.
MUST_USE bool chains_copy_states(Chains *chains, Error *err);
MUST_USE bool chains_copy_status(Chains *chains, Error *err);

// Each chain becomes the one among those copies that chains->parents names.
MUST_USE bool chains_inherit(Chains *chains, Error *err);

// Each chain that is not `sound` becomes a copy of one that is; at least one must be.
MUST_USE bool chains_replace(Chains *chains, const bool *sound, Error *err);
