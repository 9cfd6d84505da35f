#include "engine/chain/plan.h"

#include <string.h>

#include "base/log.h"
#include "base/numbers.h"
#include "device/pocl.h"
#include "engine/chain/schedule.h"
#include "engine/local_arrays.h"
#include "passes/meetings.h"

enum {
    WARP = 32,
    STREAM_LANES = 1 << 12,        // that a stream's address can tell apart
    GPU_PRIVATE_STATE = 16 << 10,  // bytes; a larger State goes to global memory
    GPU_PRIVATE_BYTES = 256 << 10, // what is used is reserved for every possible work-item
    LOCAL_MEMORY_KEPT_BY_DRIVER = 64,
};

static bool check_lanes(const Job *job, const ChainPlan *plan, Error *err) {
    size_t most = min_size(job->device_info->max_group, STREAM_LANES);
    const Size *size = model_size(&job->model, "LANES");
    return plan->lanes <= most ||
           refuse(err, size ? size->origin : (Origin){.file = job->config.model.file},
                  "LANES is %zu, but a chain's lanes share one work-group, and %s allows this "
                  "model at most %zu; lower LANES, and give each lane more of the work",
                  plan->lanes, job->device_info->name, most);
}

// Enough to fill the device, and fewer where the states or the result would be huge.
static size_t default_chains(const Job *job, const ChainPlan *plan) {
    const DeviceInfo *device = job->device_info;
    size_t units = power_of_two_below(device->units), lanes = power_of_two_below(plan->lanes);
    size_t chains = device->is_gpu ? units * clamp_size(1024 / lanes, 1, WARP)
                                   : max_size(clamp_size(256 / lanes, 8, 64), 2 * units);
    double most_draw_bytes = device->is_gpu ? 1e6 : 4e5; // for each draw of all chains
    while (chains > 4 && ((double)chains * (double)plan->draw->bytes > most_draw_bytes ||
                          (double)chains * (double)plan->slot_bytes > (double)device->memory / 16))
        chains /= 2;
    return chains;
}

// Chains that share a work-group cannot share its barrier, since each may call sync_lanes() a
// different number of times. Only NVIDIA has a barrier for part of a warp.
static size_t most_group_chains(const DeviceInfo *device, size_t lanes) {
    bool can_share = lanes == 1 || strstr(device->platform, "NVIDIA");
    size_t items = min_size(WARP, device->max_group);
    return device->is_gpu && can_share ? items / clamp_size(lanes, 1, items) : 1;
}

static size_t private_limit(const DeviceInfo *device, size_t lanes) {
    return device->is_gpu ? GPU_PRIVATE_BYTES : CPU_PRIVATE_BYTES / lanes;
}

static size_t fitting_in_local_memory(const DeviceInfo *device, const ChainPlan *plan) {
    return (device->local_memory - LOCAL_MEMORY_KEPT_BY_DRIVER) / plan->slot_bytes;
}

static AddressSpace default_space(const DeviceInfo *device, const ChainPlan *plan) {
    if (plan->lanes > 1)
        return fitting_in_local_memory(device, plan) ? SPACE_LOCAL : SPACE_GLOBAL;
    return device->is_gpu && plan->slot_bytes <= GPU_PRIVATE_STATE ? SPACE_PRIVATE : SPACE_GLOBAL;
}

static bool check_storage(const Job *job, const ChainPlan *plan, Error *err) {
    const DeviceInfo *device = job->device_info;
    Origin origin = config_origin(&job->config, "device.shared");
    size_t limit = private_limit(device, plan->lanes);
    if (plan->draw->bytes > limit)
        return refuse(
            err, plan->draw->origin,
            "Draw takes %s, over the limit of %s on a lane's private memory; measure less",
            bytes_text((double)plan->draw->bytes).chars, bytes_text((double)limit).chars);
    if (plan->shared == SPACE_PRIVATE && plan->lanes > 1)
        return refuse(err, origin,
                      "the model's %zu lanes work on one State, so it cannot be private; use "
                      "shared = auto",
                      plan->lanes);
    bool is_private = plan->shared == SPACE_PRIVATE;
    if (is_private ? plan->draw->bytes + plan->slot_bytes > limit : plan->group_chains == 0)
        return refuse(err, origin,
                      "State takes %s, more than fits in the %s memory of %s; use "
                      "shared = auto",
                      bytes_text((double)plan->state->bytes).chars,
                      is_private ? "private" : "local", device->name);
    return true;
}

static bool lay_out(const Job *job, ChainPlan *plan, Error *err) {
    const DeviceInfo *device = job->device_info;
    TRY(check_lanes(job, plan, err) && check_arrays_of_group(job, plan->lanes, err));
    // An odd number of reals spreads neighbouring chains over the banks of local memory.
    size_t real = scalar_size(job->model.real);
    plan->slot_bytes = (divide_up(plan->state->bytes, real) | 1) * real;
    plan->shared = job->config.device.shared;
    if (plan->shared == SPACE_AUTO)
        plan->shared = default_space(device, plan);
    plan->group_chains = most_group_chains(device, plan->lanes);
    if (plan->shared == SPACE_LOCAL)
        plan->group_chains = min_size(plan->group_chains, fitting_in_local_memory(device, plan));
    return check_storage(job, plan, err);
}

// Optimised code with barriers under nested conditions crashes on PoCL, or gives wrong numbers.
static bool plan_meetings(const Job *job, ChainPlan *plan, Error *err) {
    bool are_fixed;
    TRY(check_meetings(job->model.subject, &are_fixed, err));
    plan->is_unoptimised = !are_fixed && platform_is_pocl(job->device_info->platform);
    if (!are_fixed)
        log_note(
            "A sync_lanes() depends on a condition: all lanes of a chain must reach it equally "
            "often, or the results are wrong");
    if (plan->is_unoptimised)
        log_note(
            "Building without optimisation: PoCL can miscompile a sync_lanes() that depends on "
            "a condition");
    return are_fixed || pocl_allow_conditional_barriers(job->device_info, err);
}

bool chain_plan(Job *job, ChainPlan *plan, Error *err) {
    Config *config = &job->config;
    *plan = (ChainPlan){.state = model_struct(&job->model, "State"),
                        .draw = model_struct(&job->model, "Draw"),
                        .is_scored = model_function(&job->model, "score") != NULL,
                        .lanes = job->model.lanes};
    TRY(plan->lanes == 1 || plan_meetings(job, plan, err));
    TRY(schedule_settle(job, plan, err));
    TRY(lay_out(job, plan, err));
    plan->chains = config->mcmc.chains ? config->mcmc.chains : default_chains(job, plan);
    config->mcmc.chains = plan->chains;
    config->device.shared = plan->shared;
    return true;
}

void chain_plan_write_macros(const ChainPlan *plan, Source *source) {
    source_printf(
        source,
        "#define SIMRUN_LANES %zu\n#define SIMRUN_GROUP_CHAINS %zu\n"
        "#define SIMRUN_STATE_WORDS %zu\n#define SIMRUN_SCORED %d\n#define SIMRUN_TEMPERED %d\n",
        plan->lanes, plan->group_chains, plan->slot_bytes / sizeof(uint32_t), plan->is_scored,
        plan->is_tempered);
    if (plan->is_unoptimised)
        source_include(source, "engine/chain/unoptimised.h");
}
