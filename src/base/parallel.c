#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "base/numbers.h"

typedef struct {
    Task *task;
    void *context;
    size_t count, threads;
    atomic_size_t next_task, next_thread, invited;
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
    size_t thread = team->next_thread++, started = 0;
    // To start a thread can take as long as a short task, so each starts only two. One that cannot
    // start leaves its share to the rest.
    pthread_t others[2];
    while (started < LENGTH(others) && team->next_task < team->count &&
           team->invited++ < team->threads - 1)
        started += pthread_create(&others[started], NULL, work, team) == 0;
    Error err;
    for (size_t index; !team->failed && (index = team->next_task++) < team->count;)
        if (!team->task(team->context, thread, index, &err) &&
            !atomic_exchange(&team->failed, true))
            *team->err = err;
    while (started > 0)
        pthread_join(others[--started], NULL);
    return NULL;
}

bool parallel_for(size_t threads, size_t count, Task *task, void *context, Error *err) {
    Team team = {task, context, count, clamp_size(min_size(threads, count), 1, MAX_THREADS),
                 .err = err};
    work(&team);
    return !team.failed;
}
