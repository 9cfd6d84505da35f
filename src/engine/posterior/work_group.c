#include "engine/posterior/work_group.h"

#include "base/log.h"
#include "base/numbers.h"
#include "device/pocl.h"
#include "engine/posterior/plan.h"
#include "engine/posterior/protocol.h"
#include "passes/derivative/gradient.h"

enum {
    FEWEST_PARAMETERS = 65, // with fewer, a work-item's registers hold most of a chain
    LARGEST_AUTO_GROUP = 256,
    ITEMS_PER_UNIT = 1024,     // what keeps a multiprocessor busy
    STATEMENTS_PER_ITEM = 256, // to repay the scalar code and the group's sums, which each runs
    STATEMENTS_PER_COORDINATE = 8,
    CPU_GROUP = 4,
    MANY_CHAINS_PER_UNIT = 16,
    BROADCAST_BYTES = 256,
    SEGMENT_ALIGNMENT = 128,
    LOCAL_SLACK = 128, // bytes that drivers keep, or that alignment takes
};

// The share of a gradient's work that may be serial where the chains alone could fill the device.
static const double MOST_SERIAL = 0.02;

static const char *obstacle(const Job *job, const Plan *plan) {
    const Config *config = &job->config;
    if (!plan->move->uses_gradient)
        return "a sampler that uses gradients";
    if (config->mcmc.slice_groups > 1 || config->mcmc.tensor_cores == TENSOR_YES)
        return "slice_groups and tensor_cores at auto";
    if (config->device.shared == SPACE_PRIVATE)
        return "[device] shared at auto, local or global";
    size_t slices = config->mcmc.slices;
    if (slices == 1 || (slices && power_of_two_below(slices) != slices))
        return "slices at auto, or a power of 2 from 2 up";
    if (job->device_info->max_group < max_size(slices, 2))
        return "more work-items in a group than the device allows this model";
    if (!pocl_bears_conditional_barriers(job->device_info))
        return "PoCL 4 or later, or another driver";
    return gradient_parts_obstacle(job->model.subject);
}

// Settings that only the other layout has ask for that one.
static bool is_worth_studying(const Job *job, const Plan *plan) {
    const Config *config = &job->config;
    size_t dimension = plan->space.dimension;
    bool is_regression = plan->uses_tensor_cores && 2 * plan->forms.columns >= dimension;
    return job->device_info->is_gpu && dimension >= FEWEST_PARAMETERS && !is_regression &&
           !config->mcmc.slices && !config->mcmc.slice_groups &&
           config->device.shared == SPACE_AUTO;
}

// Slices can share observations that this layout cannot, and a warp runs 32 serial chains at once.
static bool gains(const Job *job, const Plan *plan) {
    const Distribution *found = &plan->group.distribution;
    bool has_many_chains = plan->chains > MANY_CHAINS_PER_UNIT * job->device_info->units;
    return found->shares_observations &&
           (!has_many_chains || found->serial <= MOST_SERIAL * found->distributed);
}

static size_t group_size(const Job *job, const Plan *plan) {
    const DeviceInfo *device = job->device_info;
    const Distribution *found = &plan->group.distribution;
    size_t dimension = plan->space.dimension;
    size_t statements = (size_t)found->distributed + STATEMENTS_PER_COORDINATE * dimension;
    size_t wanted = min_size(
        2 * ITEMS_PER_UNIT * power_of_two_below(device->units) / plan->chains,
        min_size(statements / STATEMENTS_PER_ITEM, max_size((size_t)found->longest, dimension)));
    wanted = device->is_gpu ? clamp_size(wanted, WARP, LARGEST_AUTO_GROUP) : CPU_GROUP;
    return power_of_two_below(min_size(wanted, device->max_group));
}

static bool has_shuffles(const Job *job, const Plan *plan) {
    return job->device_info->has_tensor_cores && plan->slices >= WARP;
}

static size_t exchange_reals(const Job *job, const Plan *plan) {
    size_t items = plan->slices;
    size_t sums = has_shuffles(job, plan) ? SIMRUN_SHUFFLED_SUMS * (items / WARP)
                                          : SIMRUN_EXCHANGED_SUMS * items;
    size_t carries = plan->group.distribution.carries;
    size_t scan = carries * (carries + 1) * items;
    return max_size(max_size(sums, scan), BROADCAST_BYTES / sizeof(float));
}

static bool has_room_to_exchange(const Job *job, const Plan *plan) {
    return exchange_reals(job, plan) * scalar_size(job->model.real) + LOCAL_SLACK <=
           job->device_info->local_memory;
}

// The gradient of a bound takes the parameters and their adjoints in one address space.
static void place_segments(const Job *job, Plan *plan) {
    WorkGroup *group = &plan->group;
    size_t real = scalar_size(job->model.real), params = model_struct(&job->model, "Params")->bytes;
    const size_t bytes[SEGMENTS] = {group->distribution.sums_bytes, params, params,
                                    group->distribution.work_bytes,
                                    3 * plan->space.dimension * real};
    bool are_tied = free_space_has_moving_bounds(&plan->space);
    size_t used = group->exchange_reals * real + LOCAL_SLACK;
    size_t room = job->config.device.shared == SPACE_GLOBAL ? 0 : job->device_info->local_memory;
    plan->storage_bytes = SEGMENT_ALIGNMENT;
    for (Segment segment = 0; segment < SEGMENTS; segment++) {
        size_t own = round_up(max_size(bytes[segment], 1), 2 * sizeof(double));
        bool is_local = used + (are_tied && segment == SEGMENT_PARAMS ? 2 * own : own) <= room;
        if (are_tied && segment == SEGMENT_ADJOINTS)
            is_local = group->segments[SEGMENT_PARAMS].is_local;
        group->segments[segment].is_local = is_local;
        group->segments[segment].bytes = own;
        group->segments[segment].offset = plan->storage_bytes - SEGMENT_ALIGNMENT;
        if (is_local)
            used += own;
        else
            plan->storage_bytes += round_up(own, SEGMENT_ALIGNMENT);
    }
    plan->shared = group->segments[SEGMENT_PARAMS].is_local ? SPACE_LOCAL : SPACE_GLOBAL;
}

bool work_group_choose(const Job *job, Plan *plan, Error *err) {
    ChainLayout wish = job->config.mcmc.layout;
    const char *needed = obstacle(job, plan);
    plan->by_group = false;
    if (wish == CHAIN_LAYOUT_WORK_GROUP && needed)
        return refuse(err, config_origin(&job->config, "mcmc.layout"),
                      "a work-group for each chain needs %s; change that, or leave layout at auto",
                      needed);
    if (wish != CHAIN_LAYOUT_WORK_GROUP &&
        (wish != CHAIN_LAYOUT_AUTO || needed || !is_worth_studying(job, plan)))
        return true;

    Source unused = source_new(job->arena);
    TRY(distribute_write(job->model.subject, (Residence){0}, &plan->group.distribution, &unused,
                         err));
    plan->by_group = wish == CHAIN_LAYOUT_WORK_GROUP || gains(job, plan);
    if (!plan->by_group)
        return true;
    plan->uses_tensor_cores = false;
    plan->group_chains = plan->slice_groups = 1;
    plan->slices = job->config.mcmc.slices ? job->config.mcmc.slices : group_size(job, plan);
    while (!job->config.mcmc.slices && plan->slices > 2 && !has_room_to_exchange(job, plan))
        plan->slices /= 2;
    if (!has_room_to_exchange(job, plan))
        return refuse(err, config_origin(&job->config, "mcmc.slices"),
                      "so many work-items need more local memory than %s has; leave slices at auto",
                      job->device_info->name);
    plan->group.exchange_reals = exchange_reals(job, plan);
    place_segments(job, plan);
    return !job->device || pocl_allow_conditional_barriers(job->device_info, err);
}

bool work_group_write_model(const Job *job, Plan *plan, Source *source, Error *err) {
    static const char *const names[SEGMENTS] = {"SUMS", "PARAMS", "ADJOINTS", "WORK",
                                                "COORDINATES"};
    const WorkGroup *group = &plan->group;
    for (Segment segment = 0; segment < SEGMENTS; segment++) {
        const char *name = names[segment];
        source_printf(source, "#define SIMRUN_%s %s\n", name,
                      group->segments[segment].is_local ? "local" : "global");
        source_printf(source, "#define SIMRUN_%s_BYTES %zu\n#define SIMRUN_%s_OFFSET %zu\n", name,
                      group->segments[segment].bytes, name, group->segments[segment].offset);
    }
    source_printf(source,
                  "#define SIMRUN_GROUP %zu\n#define SIMRUN_EXCHANGE_REALS %zu\n"
                  "#define SIMRUN_SCATTERS %zu\n#define SIMRUN_HAS_LOCAL_SUMS %d\n"
                  "#define SIMRUN_HAS_SHUFFLES %d\n#define SIMRUN_CARRIES %zu\n",
                  plan->slices, group->exchange_reals, group->distribution.scatters,
                  group->segments[SEGMENT_SUMS].is_local, has_shuffles(job, plan),
                  group->distribution.carries);
    plan->forms = (LikelihoodForms){.by_group = true,
                                    .residence = {group->segments[SEGMENT_ADJOINTS].is_local,
                                                  group->segments[SEGMENT_WORK].is_local}};
    return glue_write_posterior(&job->model, &plan->space, true, &plan->forms, source, err);
}

void work_group_explain(const Plan *plan) {
    const Distribution *found = &plan->group.distribution;
    for (size_t i = 0; i < found->serial_loops.count; i++) {
        const SerialLoop *loop = &found->serial_loops.items[i];
        log_fact("%s:%d: one work-item runs this alone, since %s", loop->origin.file,
                 loop->origin.line, loop->reason);
    }
}
