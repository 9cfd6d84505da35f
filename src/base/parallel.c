#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "base/numbers.h"

typedef struct {
    Task *task;
    void *context;
    size_t count;
    atomic_size_t next_task, next_thread;
    atomic_bool failed;
    Error *err;
} Team;

size_t available_threads(void) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return 1;
    return clamp_size((size_t)CPU_COUNT(&allowed), 1, MAX_THREADS);
}

size_t threads_for_pass(size_t numbers) {
    enum { NUMBERS_PER_THREAD = 1 << 17, MOST_THREADS = 8 }; // memory serves no more
    return clamp_size(numbers / NUMBERS_PER_THREAD, 1, min_size(available_threads(), MOST_THREADS));
}

static void *work(void *argument) {
    Team *team = argument;
    size_t thread = team->next_thread++;
    Error err;
    for (size_t index; !team->failed && (index = team->next_task++) < team->count;)
        if (!team->task(team->context, thread, index, &err) &&
            !atomic_exchange(&team->failed, true))
            *team->err = err;
    return NULL;
}

bool parallel_for(size_t threads, size_t count, Task *task, void *context, Error *err) {
    Team team = {.task = task, .context = context, .count = count, .err = err};
    pthread_t others[MAX_THREADS];
    size_t started = 0, wanted = min_size(min_size(threads, count), MAX_THREADS);
    // A thread that cannot start leaves its share to the rest.
    while (started + 1 < wanted && pthread_create(&others[started], NULL, work, &team) == 0)
        started++;
    work(&team);
    while (started > 0)
        pthread_join(others[--started], NULL);
    return !team.failed;
}
