#include "device/drivers.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "device/pocl.h"

// A CPU runtime keeps private memory on its threads' stacks, which by default shrink to 2 MiB
// under `ulimit -s unlimited`.
static bool enlarge_thread_stacks(Error *err) {
    pthread_attr_t attributes;
    int code = pthread_attr_init(&attributes);
    if (code == 0) {
        code = pthread_attr_setstacksize(&attributes, (size_t)2 * CPU_PRIVATE_BYTES);
        code = code ? code : pthread_setattr_default_np(&attributes);
        pthread_attr_destroy(&attributes);
    }
    return code == 0 || fail(err, "cannot size the threads' stacks: %s", strerror(code));
}

// A job has one queue. By default NVIDIA's driver makes eight, which takes it 0.1 s more.
static bool ask_for_one_queue(Error *err) {
    return setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0) == 0 || fail(err, "out of memory");
}

bool drivers_prepare(Error *err) {
    return enlarge_thread_stacks(err) && ask_for_one_queue(err) && pocl_avoid_faults(err);
}
