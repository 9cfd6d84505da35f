// Threads take the tasks in order, and a task waits only for earlier ones, so none waits for ever.
#include "diagnostics/pipeline.h"

#include <pthread.h>

#include "base/parallel.h"

enum { READ_AHEAD = PIPELINE_BUFFERS / 2 };

typedef struct {
    const Pipeline *pipeline;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool failed;
    size_t fills[PIPELINE_BUFFERS], uses[PIPELINE_BUFFERS]; // of each buffer so far
    size_t *consumed;                                       // blocks, by each consumer
} Progress;

// False if a read has failed instead.
static bool wait_for(Progress *progress, const size_t *counter, size_t wanted) {
    pthread_mutex_lock(&progress->lock);
    while (*counter < wanted && !progress->failed)
        pthread_cond_wait(&progress->changed, &progress->lock);
    bool ok = !progress->failed;
    pthread_mutex_unlock(&progress->lock);
    return ok;
}

static void count_step(Progress *progress, size_t *counter, bool ok) {
    pthread_mutex_lock(&progress->lock);
    ++*counter;
    progress->failed |= !ok;
    pthread_cond_broadcast(&progress->changed);
    pthread_mutex_unlock(&progress->lock);
}

static bool read_block(Progress *progress, size_t block, Error *err) {
    const Pipeline *pipeline = progress->pipeline;
    size_t buffer = block % PIPELINE_BUFFERS, round = block / PIPELINE_BUFFERS;
    if (!wait_for(progress, &progress->uses[buffer], round * pipeline->consumers))
        return true; // the read that failed reports it
    bool ok = pipeline->read(pipeline->context, block, err);
    count_step(progress, &progress->fills[buffer], ok);
    return ok;
}

static void consume_block(Progress *progress, size_t thread, size_t block, size_t consumer) {
    const Pipeline *pipeline = progress->pipeline;
    size_t buffer = block % PIPELINE_BUFFERS, round = block / PIPELINE_BUFFERS;
    if (!wait_for(progress, &progress->fills[buffer], round + 1) ||
        !wait_for(progress, &progress->consumed[consumer], block))
        return;
    pipeline->consume(pipeline->context, thread, block, consumer);
    count_step(progress, &progress->consumed[consumer], true);
    count_step(progress, &progress->uses[buffer], true);
}

// Each step has a task that reads a block, and then one for each consumer of an earlier block.
static bool run_task(void *context, size_t thread, size_t task, Error *err) {
    Progress *progress = context;
    const Pipeline *pipeline = progress->pipeline;
    size_t step = task / (pipeline->consumers + 1), place = task % (pipeline->consumers + 1);
    if (place == 0)
        return step >= pipeline->blocks || read_block(progress, step, err);
    if (step >= READ_AHEAD)
        consume_block(progress, thread, step - READ_AHEAD, place - 1);
    return true;
}

bool pipeline_run(Arena *arena, const Pipeline *pipeline, size_t threads, Error *err) {
    Progress progress = {.pipeline = pipeline,
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .changed = PTHREAD_COND_INITIALIZER};
    TRY(NEW(arena, progress.consumed, pipeline->consumers, err));
    size_t tasks = (pipeline->blocks + READ_AHEAD) * (pipeline->consumers + 1);
    return parallel_for(threads, tasks, run_task, &progress, err);
}
