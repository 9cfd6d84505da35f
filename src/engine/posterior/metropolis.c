// Random-walk Metropolis, with the covariance learnt across chains.
#include "engine/posterior/warm_up.h"

const Move metropolis_move = {.kernel_file = "engine/posterior/samplers/metropolis.cl",
                              .target_accept = 0.25,
                              .limit = sampler_proposals};

const Sampler metropolis_sampler = {
    .name = "metropolis", .move = &metropolis_move, .warm_up = warm_up};
