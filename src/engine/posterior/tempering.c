// Parallel tempering whether or not the chains find separate modes: see ladder.h.
#include "engine/posterior/warm_up.h"

const Sampler tempering_sampler = {.name = "tempering",
                                   .move = &chees_move,
                                   .move_without_gradient = &metropolis_move,
                                   .has_ladder = true,
                                   .warm_up = warm_up};
