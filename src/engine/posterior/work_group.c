#include "engine/posterior/work_group.h"

#include "base/log.h"
#include "base/numbers.h"
#include "device/pocl.h"
#include "engine/posterior/plan.h"
#include "engine/posterior/protocol.h"
#include "engine/posterior/tensor.h"
#include "passes/derivative/gradient.h"
#include "passes/predictor/predictor.h"

enum {
    FEWEST_PARAMETERS = 65,             // with fewer, a work-item's registers hold most of a chain
    LARGE_GROUP = 512,                  // a larger one leaves each work-item only 64 registers
    STATEMENTS_PER_CRAMPED_ITEM = 1024, // to repay that
    ITEMS_PER_UNIT = 1024,              // what keeps a multiprocessor busy
    STATEMENTS_PER_ITEM = 256, // to repay the scalar code and the group's sums, which each runs
    STATEMENTS_PER_COORDINATE = 8,
    CPU_GROUP = 4,
    MANY_CHAINS_PER_UNIT = 16,
    AUTO_CHAINS_PER_UNIT = 2,
    FEWEST_AUTO_CHAINS = 64, // on a small GPU, so that warm-up has enough to learn from
    BROADCAST_BYTES = 256,
    SEGMENT_ALIGNMENT = 128,
    MOST_LONE_CHAINS = 64, // on tensor cores; more would saturate the cache that they all read
    LOCAL_SLACK = 128,     // bytes that drivers keep, or that alignment takes
};

// The share of a gradient's work that may be serial where the chains alone could fill the device.
static const double MOST_SERIAL = 0.02;

// Of local memory, the most that coarse sums may take. The rest leaves room to exchange.
static const double COARSE_SHARE = 0.85;

static const double TALL_ENTRIES = 5e6; // of a design matrix

static const char *obstacle(const Job *job, const Plan *plan) {
    const Config *config = &job->config;
    if (!plan->move->uses_gradient)
        return "a sampler that uses gradients";
    if (config->mcmc.slice_groups > 1)
        return "slice_groups at auto";
    if (config->device.shared == SPACE_PRIVATE)
        return "[device] shared at auto, local or global";
    size_t slices = config->mcmc.slices;
    if (slices == 1 || (slices && power_of_two_below(slices) != slices))
        return "slices at auto, or a power of 2 from 2 up";
    if (job->device_info->max_group < max_size(slices, 2))
        return "more work-items in a group than the device allows this model";
    if (!pocl_bears_conditional_barriers(job->device_info))
        return "PoCL 4 or later, or another driver";
    if (job->device_info->cuts_loops) // which crashes on it
        return "a driver other than Mesa's llvmpipe";
    return gradient_parts_obstacle(job->model.subject);
}

// Only the other layout can spread a chain's rows over the multiprocessors that few teams leave
// idle.
static bool is_tall_regression(const Job *job, const Plan *plan) {
    size_t columns = plan->uses_tensor_cores ? plan->forms.columns : 0;
    return 2 * columns >= plan->space.dimension &&
           (double)columns * (double)job->model.observations >= TALL_ENTRIES &&
           2 * plan->chains < SIMRUN_MOST_IN_TEAM * power_of_two_below(job->device_info->units);
}

// Settings that only the other layout has ask for that one.
static bool is_worth_studying(const Job *job, const Plan *plan) {
    const Config *config = &job->config;
    return job->device_info->is_gpu && plan->space.dimension >= FEWEST_PARAMETERS &&
           !is_tall_regression(job, plan) && !config->mcmc.slices && !config->mcmc.slice_groups &&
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
    if (plan->uses_tensor_cores)
        return device->has_tensor_cores && plan->chains <= MOST_LONE_CHAINS
                   ? SIMRUN_MOST_IN_TEAM * WARP
                   : WARP;
    size_t dimension = plan->space.dimension;
    size_t statements = (size_t)found->distributed + STATEMENTS_PER_COORDINATE * dimension;
    size_t wanted = min_size(
        2 * ITEMS_PER_UNIT * power_of_two_below(device->units) / plan->chains,
        min_size(statements / STATEMENTS_PER_ITEM, max_size((size_t)found->longest, dimension)));
    size_t largest =
        clamp_size(statements / STATEMENTS_PER_CRAMPED_ITEM, LARGE_GROUP, ITEMS_PER_UNIT);
    wanted = device->is_gpu ? clamp_size(wanted, WARP, largest) : CPU_GROUP;
    return power_of_two_below(min_size(wanted, device->max_group));
}

static bool has_shuffles(const Job *job, const Plan *plan) {
    return job->device_info->has_tensor_cores && plan->slices >= WARP;
}

static size_t exchange_reals(const Job *job, const Plan *plan) {
    size_t items = plan->slices;
    size_t for_warp = plan->group.distribution.adds_shares ? WARP : SIMRUN_SHUFFLED_SUMS;
    size_t sums =
        has_shuffles(job, plan) ? for_warp * (items / WARP) : SIMRUN_EXCHANGED_SUMS * items;
    size_t carries = plan->group.distribution.carries;
    size_t scan = carries * (carries + 1) * items;
    return max_size(max_size(sums, scan), BROADCAST_BYTES / sizeof(float));
}

static size_t slope_quads(const Job *job, const Plan *plan) {
    size_t each = job->device_info->has_tensor_cores ? 1 : 3;
    return plan->uses_tensor_cores ? each * plan->group_chains * plan->slices + SIMRUN_SIZE_QUADS
                                   : 1;
}

// The local memory that each chain of a team has for its segments; negative if there is none.
static double local_room(const Job *job, const Plan *plan) {
    double common = LOCAL_SLACK + 4 * sizeof(float) * (double)slope_quads(job, plan);
    return ((double)job->device_info->local_memory - common) / (double)plan->group_chains -
           (double)(exchange_reals(job, plan) * scalar_size(job->model.real));
}

static void place_segment(Plan *plan, Segment segment, bool is_local, double *room) {
    size_t bytes = plan->group.segments[segment].bytes;
    plan->group.segments[segment].is_local = is_local;
    plan->group.segments[segment].offset = plan->storage_bytes;
    if (is_local)
        *room -= (double)bytes;
    else
        plan->storage_bytes += round_up(bytes, SEGMENT_ALIGNMENT);
}

static void size_segments(const Job *job, Plan *plan) {
    const Distribution *found = &plan->group.distribution;
    size_t real = scalar_size(job->model.real), params = model_struct(&job->model, "Params")->bytes;
    const size_t bytes[SEGMENTS] = {
        found->coarse_bytes,
        found->sums_bytes,
        params,
        params,
        found->work_bytes,
        3 * plan->space.dimension * real,
        plan->uses_tensor_cores ? job->model.observations * real : 0,
    };
    for (Segment segment = 0; segment < SEGMENTS; segment++)
        plan->group.segments[segment].bytes =
            round_up(max_size(bytes[segment], 1), 2 * sizeof(double));
}

// The gradient of a bound takes the parameters and their adjoints in one address space.
static void place_segments(const Job *job, Plan *plan) {
    WorkGroup *group = &plan->group;
    bool are_tied = free_space_has_moving_bounds(&plan->space);
    bool are_sums_last = !group->distribution.has_busy_sums;
    double room = job->config.device.shared == SPACE_GLOBAL ? 0 : local_room(job, plan);
    size_segments(job, plan);
    plan->storage_bytes = 0;
    place_segment(plan, SEGMENT_COARSE_SUMS, true, &room);
    for (Segment segment = SEGMENT_SUMS + are_sums_last; segment < SEGMENTS; segment++) {
        double needed = (double)group->segments[segment].bytes;
        bool is_local = (are_tied && segment == SEGMENT_PARAMS ? 2 * needed : needed) <= room;
        if (are_tied && segment == SEGMENT_ADJOINTS)
            is_local = group->segments[SEGMENT_PARAMS].is_local;
        place_segment(plan, segment, is_local, &room);
    }
    if (are_sums_last)
        place_segment(plan, SEGMENT_SUMS, (double)group->segments[SEGMENT_SUMS].bytes <= room,
                      &room);
    plan->storage_bytes +=
        round_up(group->distribution.scatters * sizeof(int) + 1, SEGMENT_ALIGNMENT);
    plan->shared = group->segments[SEGMENT_PARAMS].is_local ? SPACE_LOCAL : SPACE_GLOBAL;
    group->residence.has_local_adjoints = group->segments[SEGMENT_ADJOINTS].is_local;
    group->residence.has_local_work = group->segments[SEGMENT_WORK].is_local;
}

// Finds which loops a group could share, and what memory that takes.
static bool study(const Job *job, Plan *plan, Error *err) {
    Residence *residence = &plan->group.residence;
    Source unused = source_new(job->arena);
    size_t columns = 0;
    TRY(!tensor_suits_group(job, plan) ||
        predictor_write(job->model.subject, true, &columns, &unused, err));
    *residence = (Residence){.has_predictors = columns > 0};
    if (job->model.real == SCALAR_FLOAT && job->config.device.shared != SPACE_GLOBAL)
        residence->coarse_room = (size_t)(COARSE_SHARE * (double)job->device_info->local_memory) /
                                 (columns ? SIMRUN_MOST_IN_TEAM : 1);
    return distribute_write(job->model.subject, *residence, &plan->group.distribution, &unused,
                            err);
}

static bool has_room(const Job *job, const Plan *plan) {
    size_t coarse = plan->group.distribution.coarse_bytes + 2 * sizeof(double);
    return local_room(job, plan) >= (double)coarse;
}

static bool size_group(const Job *job, Plan *plan, Error *err) {
    size_t asked = job->config.mcmc.slices;
    plan->slices = asked ? asked : group_size(job, plan);
    bool is_team =
        plan->uses_tensor_cores && job->device_info->has_tensor_cores && plan->slices == WARP;
    plan->group_chains = is_team ? SIMRUN_MOST_IN_TEAM : 1;
    plan->slice_groups = 1;
    if (!has_room(job, plan))
        plan->group_chains = 1;
    while (!asked && plan->slices > (plan->uses_tensor_cores ? WARP : 2) && !has_room(job, plan))
        plan->slices /= 2;
    plan->group.exchange_reals = exchange_reals(job, plan);
    return has_room(job, plan) ||
           refuse(err, config_origin(&job->config, "mcmc.slices"),
                  "so many work-items need more local memory than %s has; leave slices at auto",
                  job->device_info->name);
}

// Every chain must warm up and make some 32 draws, and all wait for the slowest. So chains beyond
// those that fill the device only add to the time. A team's steps take as long with fewer.
static void limit_chains(const Job *job, Plan *plan) {
    const DeviceInfo *device = job->device_info;
    if (device->is_gpu && !job->config.mcmc.chains && !plan->sampler->has_particles &&
        !plan->uses_tensor_cores)
        plan->chains = min_size(
            plan->chains,
            max_size(AUTO_CHAINS_PER_UNIT * power_of_two_below(device->units), FEWEST_AUTO_CHAINS));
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

    TRY(study(job, plan, err));
    plan->by_group = wish == CHAIN_LAYOUT_WORK_GROUP || gains(job, plan);
    if (!plan->by_group)
        return true;
    plan->uses_tensor_cores = plan->group.residence.has_predictors;
    limit_chains(job, plan);
    TRY(size_group(job, plan, err));
    place_segments(job, plan);
    return !job->device || pocl_allow_conditional_barriers(job->device_info, err);
}

static void write_segments(const WorkGroup *group, Source *source) {
    static const char *const names[SEGMENTS] = {
        "COARSE_SUMS", "SUMS", "PARAMS", "ADJOINTS", "WORK", "COORDINATES", "PREDICTORS"};
    for (Segment segment = 0; segment < SEGMENTS; segment++) {
        const char *name = names[segment];
        source_printf(source, "#define SIMRUN_%s %s\n", name,
                      group->segments[segment].is_local ? "local" : "global");
        source_printf(source, "#define SIMRUN_%s_BYTES %zu\n#define SIMRUN_%s_OFFSET %zu\n", name,
                      group->segments[segment].bytes, name, group->segments[segment].offset);
    }
}

bool work_group_write_model(const Job *job, Plan *plan, Source *source, Error *err) {
    const WorkGroup *group = &plan->group;
    const SourceMacro macros[] = {
        {"GROUP", plan->slices},
        {"TEAM", plan->group_chains},
        {"EXCHANGE_REALS", group->exchange_reals},
        {"SLOPE_QUADS", slope_quads(job, plan)},
        {"SCATTERS", group->distribution.scatters},
        {"HAS_LOCAL_SUMS", group->segments[SEGMENT_SUMS].is_local},
        {"HAS_SHUFFLES", has_shuffles(job, plan)},
        {"CARRIES", group->distribution.carries},
        {"TABLES_BYTES", work_group_tables_bytes(plan)},
    };
    write_segments(group, source);
    source_define(source, macros, LENGTH(macros));
    plan->forms = (LikelihoodForms){.wants_predictor = plan->uses_tensor_cores,
                                    .by_group = true,
                                    .residence = group->residence};
    return glue_write_posterior(&job->model, &plan->space, true, &plan->forms, source, err);
}

size_t work_group_tables_bytes(const Plan *plan) {
    return round_up(tables_bytes(&plan->group.distribution.tables), SEGMENT_ALIGNMENT);
}

void work_group_explain(const Plan *plan) {
    const Distribution *found = &plan->group.distribution;
    for (size_t i = 0; i < found->serial_loops.count; i++) {
        const SerialLoop *loop = &found->serial_loops.items[i];
        log_fact("%s:%d: one work-item runs this alone, since %s", loop->origin.file,
                 loop->origin.line, loop->reason);
    }
}
