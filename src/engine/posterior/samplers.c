#include "engine/posterior/sampler.h"

#include <string.h>

#include "base/numbers.h"
#include "base/spelling.h"

// With fewer, the slope of ChEES across chains is too noisy to follow.
enum { FEWEST_CHEES_CHAINS = 16 };

static const Sampler *const samplers[] = {
    &chees_sampler,    &nuts_sampler,      &metropolis_sampler,
    &ensemble_sampler, &tempering_sampler, &smc_sampler,
};

bool sampler_named(const Config *config, const Sampler **sampler, Error *err) {
    Nearest nearest = {.wanted = config->mcmc.sampler};
    nearest_offer(&nearest, "auto");
    *sampler = NULL;
    for (size_t i = 0; i < LENGTH(samplers); i++) {
        nearest_offer(&nearest, samplers[i]->name);
        if (strcmp(nearest.wanted, samplers[i]->name) == 0)
            *sampler = samplers[i];
    }
    return nearest.distance == 0 ||
           refuse(err, config_origin(config, "mcmc.sampler"),
                  "there is no sampler '%s'; did you mean '%s'?", nearest.wanted,
                  strcmp(nearest.wanted, "hmc") == 0 ? chees_sampler.name : nearest.name);
}

const Sampler *sampler_automatic(size_t chains, bool has_gradient) {
    if (!has_gradient)
        return &metropolis_sampler;
    return chains >= FEWEST_CHEES_CHAINS ? &chees_sampler : &nuts_sampler;
}

// A well-tuned random walk needs about three proposals per dimension for an independent draw.
size_t sampler_proposals(const Config *config, size_t dimension, bool approaching) {
    (void)approaching;
    return min_size(4 + 2 * dimension, config->mcmc.max_steps);
}
