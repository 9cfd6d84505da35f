#include "engine/posterior/pack.h"

#include <math.h>

#include "base/numbers.h"
#include "passes/derivative/gradient.h"

enum {
    FEWEST_STATEMENTS = 5000,  // in a gradient, to repay a build that is two seconds longer
    STATEMENTS_PER_LOOP = 200, // likewise for long code
    FEW_PARAMETERS = 64,
    MOST_AUTO_CHAINS = 256,
};

static const char *obstacle(const Job *job, bool has_gradient) {
    const Config *config = &job->config;
    const DeviceInfo *device = job->device_info;
    if (device->is_gpu || !device->has_double || device->max_group < PACK_CHAINS)
        return "a CPU with double precision";
    if (!has_gradient)
        return "a sampler that uses gradients";
    if (config->mcmc.slices > 1 || config->mcmc.slice_groups > 1 ||
        config->mcmc.tensor_cores == TENSOR_YES)
        return "slices, slice_groups and tensor_cores at auto";
    if (config->device.shared != SPACE_AUTO && config->device.shared != SPACE_GLOBAL)
        return "[device] shared at auto";
    return gradient_parts_obstacle(job->model.subject);
}

static size_t chains_to_fill(const Job *job) {
    return min_size(PACK_CHAINS * power_of_two_below(job->device_info->units), MOST_AUTO_CHAINS);
}

// Strips are quicker on a small model whose observations they can take wholly in vectors.
static bool is_worth_studying(const Job *job, const Plan *plan) {
    const Strips *strips = &plan->forms.strips;
    const Config *config = &job->config;
    bool has_enough_chains = !config->mcmc.chains || 2 * plan->chains >= chains_to_fill(job);
    return has_enough_chains && !config->mcmc.slices && config->device.shared == SPACE_AUTO &&
           (!strips->count || strips->takes_turns || plan->space.dimension > FEW_PARAMETERS);
}

bool pack_choose(const Job *job, Plan *plan, bool has_gradient, Error *err) {
    ChainLayout wish = job->config.mcmc.layout;
    const char *needed = obstacle(job, has_gradient);
    Pack pack = {0};
    Source unused = source_new(job->arena);
    if (!needed &&
        (wish == CHAIN_LAYOUT_PACK || (wish == CHAIN_LAYOUT_AUTO && is_worth_studying(job, plan))))
        TRY(pack_write(job->model.subject, &pack, &unused, err));
    if (wish == CHAIN_LAYOUT_PACK && !pack.loops)
        return refuse(err, config_origin(&job->config, "mcmc.layout"),
                      "a pack of chains needs %s; change that, or leave layout at auto",
                      needed ? needed : "a shorter model, which names the fields that it uses");
    double fewest = (double)max_size(FEWEST_STATEMENTS, STATEMENTS_PER_LOOP * pack.loops);
    plan->in_packs = wish == CHAIN_LAYOUT_PACK || pack.in_vectors >= fmax(fewest, 2 * pack.in_turn);
    if (plan->in_packs && !job->config.mcmc.chains)
        plan->chains = max_size(plan->chains, chains_to_fill(job));
    return true;
}
