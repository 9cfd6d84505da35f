// How items are divided among ranks.
#pragma once

#include "base/numbers.h"
#include "cluster/cluster.h"

static inline Share share_of_rank(size_t all, size_t unit, size_t rank, size_t ranks) {
    size_t units = divide_up(all, unit);
    size_t first = min_size(divide_up(units * rank, ranks) * unit, all);
    size_t end = min_size(divide_up(units * (rank + 1), ranks) * unit, all);
    return (Share){first, end - first, all, unit};
}
