// The outcomes of consecutive trials, shared among the ranks' devices. A trial's number alone sets
// its stream, so a batch can be made again at any time.
#pragma once

#include "base/numbers.h"
#include "engine/checkpoints.h"
#include "engine/recorder.h"
#include "engine/trial/plan.h"
#include "engine/trial/variants.h"

typedef struct {
    Job *job;
    TrialPlan plan;
    Program *program;
    Kernel *kernel;
    Buffer *values, *failure;
    Buffer *sobol;     // the tables, or NULL
    Variants variants; // only with derivatives
    int32_t piloted;   // the variant of Data that the pilot is running, or -1
    Pace pace;
    size_t first, count; // the trials, over all ranks
    Share share;         // of those, the ones for `values`
    size_t done;         // of this rank's
    bool saves;          // they go to the samples too
    bool is_filling;
    uint32_t is_strict; // false if the run began when outcomes that are not finite were left out
} Batch;

// Builds the program for batch->job and batch->plan. `sample_offsets` is for glue_write_emit.
MUST_USE bool batch_open(Batch *batch, const size_t *sample_offsets, Error *err);

// Builds it again, after a change in the estimators of derivatives.
MUST_USE bool batch_rebuild(Batch *batch, const size_t *sample_offsets, Error *err);

// The most trials in a batch.
static inline size_t batch_room(const Batch *batch) {
    return batch->plan.room * cluster_size();
}

// Runs those of the trials that the batch does not hold already. They also go to the batch of
// `samples`, unless that is NULL. Fails if the model calls fail_run.
MUST_USE bool batch_fill(Batch *batch, size_t first, size_t count, const Recorder *samples,
                         Error *err);

// Runs the pilot's first trials on a variant of Data, before any of the run's own.
MUST_USE bool batch_run_pilot(Batch *batch, uint32_t variant, size_t count, bool *is_sound,
                              Error *err);

// Keeps a batch that is partly filled. One that saves samples, or that ranks share, starts again
// on another device or other ranks.
MUST_USE bool batch_keep(Batch *batch, const Recorder *samples, Snapshot *snapshot, Error *err);

// Reads one number of this rank's trials, from place `first` on.
MUST_USE bool batch_read(const Batch *batch, size_t number, size_t first, size_t count, void *reals,
                         Error *err);

// Queues a kernel whose arguments are the values, their room and their count, then `more`.
MUST_USE bool batch_launch(const Batch *batch, Kernel *kernel, Grid grid, const Argument *more,
                           size_t more_count, Error *err);

// `width` reals for each number of each block, which a group of work-items fills.
typedef struct {
    Kernel *kernel;
    Buffer *buffer;
    void *fetched;
    size_t width, group;
    size_t more_groups; // that fill a number's reals, beyond one
} BlockResults;

// The caller has set `width` and `group`.
MUST_USE bool block_results_open(const Batch *batch, const char *kernel, BlockResults *results,
                                 Error *err);

// Runs the kernel as batch_launch does, and fetches every rank's buffer, which is among `more`.
MUST_USE bool block_results_make(const Batch *batch, BlockResults *results, const Argument *more,
                                 size_t more_count, Error *err);

static inline size_t batch_blocks(const Batch *batch) {
    return divide_up(batch->count, batch->plan.block);
}

// The trials up to the end of one of the batch's blocks.
static inline size_t batch_block_end(const Batch *batch, size_t block) {
    return batch->first + min_size((block + 1) * batch->plan.block, batch->count);
}

// Counts through fetched[block][number][width].
static inline double block_result(const Batch *batch, const BlockResults *results, size_t index) {
    return batch->job->model.real == SCALAR_DOUBLE ? ((const double *)results->fetched)[index]
                                                   : ((const float *)results->fetched)[index];
}

// Adds `count` of those, from `first` on, to `sums`.
void block_results_add(const Batch *batch, const BlockResults *results, size_t first, size_t count,
                       double *sums);
