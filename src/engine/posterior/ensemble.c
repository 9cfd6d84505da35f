// Stretch and differential-evolution moves.
#include "engine/posterior/warm_up.h"

// Each half must have finished moving before it guides the other.
static bool advance_by_halves(Chains *chains, Error *err) {
    simrun_launch *launch = &chains->launch;
    bool is_alone = cluster_size() == 1;
    unsigned end = launch->first + launch->count;
    for (launch->count = 1; launch->first < end; launch->first++) {
        for (launch->moving_half = 0; launch->moving_half < 2; launch->moving_half++) {
            TRY(is_alone || chains_copy_states(chains, err));
            TRY(chains_move(chains, is_alone ? chains->states : chains->old_states, err));
        }
    }
    return true;
}

const Move ensemble_move = {.kernel_file = "engine/posterior/samplers/ensemble.cl",
                            .is_ensemble = true,
                            .limit = sampler_proposals,
                            .advance = advance_by_halves};

const Sampler ensemble_sampler = {.name = "ensemble", .move = &ensemble_move, .warm_up = warm_up};
