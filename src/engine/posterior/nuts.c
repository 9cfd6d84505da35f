// The No-U-Turn sampler.
#include "base/numbers.h"
#include "engine/posterior/warm_up.h"

// Far from the bulk, and with a poor metric, long trajectories are wasted.
enum { APPROACH_DEPTH = 3 };

static size_t scratch_vectors(const Config *config) {
    return SIMRUN_NUTS_VECTORS + SIMRUN_NUTS_VECTORS_PER_LEVEL * config->mcmc.max_depth;
}

static size_t most_doublings(const Config *config, size_t dimension, bool approaching) {
    (void)dimension;
    return approaching ? min_size(config->mcmc.max_depth, APPROACH_DEPTH) : config->mcmc.max_depth;
}

const Move nuts_move = {.kernel_file = "engine/posterior/samplers/nuts.cl",
                        .retrying_file = "engine/posterior/samplers/nuts.cl",
                        .uses_gradient = true,
                        .branches = true,
                        .target_accept = 0.8,
                        .scratch_vectors = scratch_vectors,
                        .limit = most_doublings};

const Sampler nuts_sampler = {.name = "nuts", .move = &nuts_move, .warm_up = warm_up};
