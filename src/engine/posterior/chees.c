// Jittered HMC, with the trajectory's length learnt across chains.
#include "engine/posterior/warm_up.h"

static size_t scratch_vectors(const Config *config) {
    (void)config;
    return SIMRUN_CHEES_VECTORS;
}

static size_t most_steps(const Config *config, size_t dimension, bool approaching) {
    (void)dimension, (void)approaching;
    return config->mcmc.max_steps;
}

const Move chees_move = {.kernel_file = "engine/posterior/samplers/chees.cl",
                         .retrying_file = "engine/posterior/samplers/delayed_rejection.cl",
                         .uses_gradient = true,
                         .learns_length = true,
                         .can_refresh = true,
                         .target_accept = 0.8,
                         .scratch_vectors = scratch_vectors,
                         .limit = most_steps};

const Sampler chees_sampler = {.name = "chees", .move = &chees_move, .warm_up = warm_up};
