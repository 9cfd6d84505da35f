#include "engine/local_arrays.h"

#include "passes/stack.h"

bool check_arrays_of_group(const Job *job, size_t items, Error *err) {
    double limit = (double)CPU_PRIVATE_BYTES / (double)items;
    Excess excess = {0};
    TRY(job->device_info->is_gpu || find_stack_excess(job->model.subject, limit, &excess, err));
    return !excess.name ||
           refuse(err, excess.origin,
                  "with %s, the model's local arrays take %s, over the limit of %s on "
                  "a CPU; make them smaller",
                  excess.name, bytes_text(excess.bytes).chars, bytes_text(limit).chars);
}

bool check_local_arrays(const Job *job, Error *err) {
    return check_arrays_of_group(job, 1, err);
}
