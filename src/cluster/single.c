// A cluster of one, where everything is in its place already.
#include "cluster/share.h"

// NOLINTBEGIN(readability-non-const-parameter,misc-unused-parameters): mpi.c uses these.
#pragma GCC diagnostic ignored "-Wunused-parameter"

bool cluster_start(Error *err) {
    return true;
}

bool cluster_agree(bool ok, Error *err) {
    return ok;
}

bool cluster_finish(bool ok, Error *err) {
    return ok;
}

bool cluster_leave(Error *err) {
    return true;
}

void cluster_set_alone(bool is_alone) {}

size_t cluster_rank(void) {
    return 0;
}

size_t cluster_size(void) {
    return 1;
}

size_t cluster_local_rank(void) {
    return 0;
}

Share cluster_share(size_t all, size_t unit) {
    return share_of_rank(all, unit, 0, 1);
}

bool cluster_broadcast(void *bytes, size_t count, Error *err) {
    return true;
}

bool cluster_gather(Share share, size_t item_bytes, void *items, Error *err) {
    return true;
}

bool cluster_scatter(Share share, size_t item_bytes, void *items, Error *err) {
    return true;
}

bool cluster_gather_everywhere(Share share, size_t item_bytes, void *items, Error *err) {
    return true;
}

bool cluster_maximum(double *values, size_t count, Error *err) {
    return true;
}

bool cluster_sum(uint64_t *values, size_t count, Error *err) {
    return true;
}
// NOLINTEND(readability-non-const-parameter,misc-unused-parameters)
