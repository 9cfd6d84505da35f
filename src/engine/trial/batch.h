// The outcomes of consecutive trials, on the device. A trial's number alone sets its stream, so a
// batch can be made again at any time.
#pragma once

#include "base/numbers.h"
#include "engine/pace.h"
#include "engine/recorder.h"
#include "engine/trial/plan.h"

typedef struct {
    Job *job;
    TrialPlan plan;
    Program *program;
    Kernel *kernel;
    Buffer *values, *failure;
    Pace pace;
    size_t first, count; // the trials that `values` holds
} Batch;

// Builds the program for batch->job and batch->plan. `sample_offsets` is for glue_write_emit.
MUST_USE bool batch_open(Batch *batch, const size_t *sample_offsets, Error *err);

// Runs the trials, unless the batch holds them already. The first `saved` also go to the batch of
// `samples`, which may be NULL if there are none. Fails if the model calls fail_run.
MUST_USE bool batch_fill(Batch *batch, size_t first, size_t count, const Recorder *samples,
                         size_t saved, Error *err);

// Queues a kernel whose arguments are the values, their room and their count, then `more`.
MUST_USE bool batch_launch(const Batch *batch, Kernel *kernel, Grid grid, const Argument *more,
                           size_t more_count, Error *err);

// `width` reals for each number of each block, which a group of work-items fills.
typedef struct {
    Kernel *kernel;
    Buffer *buffer;
    void *fetched;
    size_t width, group;
} BlockResults;

// The caller has set `width` and `group`.
MUST_USE bool block_results_open(const Batch *batch, const char *kernel, BlockResults *results,
                                 Error *err);

// Runs the kernel as batch_launch does, and fetches the buffer, which is among `more`.
MUST_USE bool block_results_make(const Batch *batch, BlockResults *results, const Argument *more,
                                 size_t more_count, Error *err);

static inline size_t batch_blocks(const Batch *batch) {
    return divide_up(batch->count, batch->plan.block);
}

// Counts through fetched[block][number][width].
static inline double block_result(const Batch *batch, const BlockResults *results, size_t index) {
    return batch->job->model.real == SCALAR_DOUBLE ? ((const double *)results->fetched)[index]
                                                   : ((const float *)results->fetched)[index];
}
