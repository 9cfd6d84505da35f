#include "engine/posterior/sharing.h"

#include <math.h>

#include "base/numbers.h"
#include "engine/posterior/protocol.h"

enum {
    SPLIT_GROUP = 256,           // work-items; also what it takes to keep a multiprocessor busy
    OBSERVATIONS_PER_SLICE = 16, // fewer do not repay the exchange
    OBSERVATIONS_PER_WARP = 64,  // on tensor cores
    INSTRUCTIONS_PER_PARAMETER = 8,
    CPU_SIDE_BY_SIDE = 4,
    SCHEDULERS_PER_UNIT = 4,
    LONG_ROW_BYTES = 32,        // of data for each observation
    PAIRED_PARAMS_BYTES = 128,  // two chains' parameters and adjoints must fit the registers
    MOST_SPANNING_PER_UNIT = 4, // chains; more make good use of a row within one group
    BEAT_INSTRUCTIONS = 2000,   // in a likelihood; with more, waiting costs what it saves
    SPARE_LOCAL_BYTES = 1024,   // for the driver, and for padding
};

// The instructions in one evaluation of a chain before spreading them repays two launches. The
// gain is less where a multiprocessor has several chains, which share their loads.
static const double SPANNING_INSTRUCTIONS = 5e5;

static size_t row_bytes(const Model *model) {
    return model_struct(model, "Data")->bytes / max_size(model->observations, 1);
}

// As in a regression. A far longer row is a series, whose time goes in arithmetic.
static bool gains_by_pairs(const Model *model) {
    size_t row = row_bytes(model), params = model_struct(model, "Params")->bytes;
    return row >= LONG_ROW_BYTES && row <= 4 * params && params <= PAIRED_PARAMS_BYTES;
}

static size_t all_chains(const Plan *plan) {
    return plan->chains * max_size(plan->fits, 1);
}

static size_t largest_group(const DeviceInfo *device) {
    return min_size(SPLIT_GROUP, device->max_group);
}

static double likelihood_instructions(const Model *model) {
    return (20 + (double)row_bytes(model) / 2) * (double)model->observations;
}

// Every slice also sets all the parameters, and carries all their adjoints back.
static size_t worthwhile_shares(const Job *job, const Plan *plan) {
    double each = INSTRUCTIONS_PER_PARAMETER * (double)plan->space.dimension;
    return min_size(job->model.observations / OBSERVATIONS_PER_SLICE,
                    (size_t)(likelihood_instructions(&job->model) / each));
}

// Within one group, few chains either leave multiprocessors idle or make each read all the data.
static bool should_span(const Job *job, const Plan *plan) {
    const DeviceInfo *device = job->device_info;
    size_t units = power_of_two_below(device->units);
    double per_unit = fmax((double)plan->chains / (double)units, 1);
    return device->is_gpu && device->max_group > 1 &&
           plan->chains <= MOST_SPANNING_PER_UNIT * units &&
           likelihood_instructions(&job->model) >= pow(per_unit, 1.5) * SPANNING_INSTRUCTIONS;
}

// As many chains side by side as there are, up to half a warp, since they share each load.
static size_t spanning_slices(const Job *job, const Plan *plan) {
    const DeviceInfo *device = job->device_info;
    size_t side_by_side = min_size(power_of_two_below(2 * plan->chains - 1), WARP / 2);
    return device->is_gpu ? max_size(largest_group(device) / side_by_side, 2) : 2;
}

// A CPU runs a whole group on one core, so splitting gains it nothing.
static size_t slices_within_group(const Job *job, const Plan *plan) {
    const DeviceInfo *device = job->device_info;
    if (!device->is_gpu)
        return 1;
    size_t wanted = SPLIT_GROUP * power_of_two_below(device->units) / all_chains(plan);
    if (gains_by_pairs(&job->model))
        wanted = max_size(wanted, 2); // pairs need slices
    return power_of_two_below(
        min_size(min_size(wanted, worthwhile_shares(job, plan)), largest_group(device)));
}

static size_t group_chains(const Job *job, const Plan *plan) {
    const DeviceInfo *device = job->device_info;
    if (plan->slices > 1)
        return min_size(device->is_gpu ? WARP : CPU_SIDE_BY_SIDE,
                        power_of_two_below(largest_group(device) / plan->slices));
    if (!device->is_gpu)
        return plan->in_packs ? PACK_CHAINS : 1;
    // A warp runs every branch that any of its chains takes, so they spread over idle schedulers.
    size_t schedulers = SCHEDULERS_PER_UNIT * power_of_two_below(device->units);
    size_t most =
        plan->move->branches ? min_size(all_chains(plan) / schedulers, plan->chains) : WARP;
    return power_of_two_below(min_size(min_size(most, WARP), device->max_group));
}

static size_t groups_to_fill(const Job *job, const Plan *plan) {
    size_t groups = job->device_info->units / divide_up(plan->chains, plan->group_chains);
    return max_size(min_size(groups, worthwhile_shares(job, plan) / plan->slices), 1);
}

// A slice is a warp, which needs several tiles to repay splitting its coefficients.
static void share_tiles(const Job *job, Plan *plan, size_t slices) {
    const DeviceInfo *device = job->device_info;
    size_t units = power_of_two_below(device->units), groups = job->config.mcmc.slice_groups;
    size_t wanted = min_size(SPLIT_GROUP * units / plan->chains,
                             job->model.observations / OBSERVATIONS_PER_WARP);
    size_t fewest = groups > 1 ? 2 : 1, most = largest_group(device) / WARP;
    plan->slices = slices ? slices : power_of_two_below(clamp_size(wanted, fewest, most));
    plan->group_chains = WARP;
    bool spans = device->is_gpu && !slices && plan->slices > 1 && wanted > 2 * plan->slices;
    plan->slice_groups = groups ? groups : spans ? groups_to_fill(job, plan) : 1;
}

bool sharing_choose(const Job *job, Plan *plan, size_t slices, Error *err) {
    const DeviceInfo *device = job->device_info;
    if (plan->uses_tensor_cores) {
        share_tiles(job, plan, slices);
        return true;
    }
    size_t groups = slices == 1 ? 1 : job->config.mcmc.slice_groups;
    bool spans = groups ? groups > 1 : !slices && should_span(job, plan);
    plan->slices = slices  ? slices
                   : spans ? spanning_slices(job, plan)
                           : slices_within_group(job, plan);
    if (plan->slices > device->max_group)
        return refuse(
            err, config_origin(&job->config, "mcmc.slices"),
            "%s allows this model at most %zu slices; leave slices and slice_groups at auto",
            device->name, device->max_group);
    plan->group_chains = group_chains(job, plan);
    plan->slice_groups = groups ? groups : spans ? groups_to_fill(job, plan) : 1;
    return true;
}

bool sharing_is_paired(const Job *job, const Plan *plan) {
    return !plan->uses_tensor_cores && !job->model.has_own_rows && gains_by_pairs(&job->model) &&
           !model_solves(&job->model) && plan->shared == SPACE_PRIVATE && plan->slices > 1 &&
           plan->group_chains >= CPU_SIDE_BY_SIDE &&
           worthwhile_shares(job, plan) >= plan->slices * plan->slice_groups;
}

// A CPU gains nothing by it, but runs the same code if asked for local memory.
bool sharing_is_in_beats(const Job *job, const Plan *plan) {
    size_t dimension = plan->space.dimension;
    size_t reals = plan->scratch_rows / dimension * round_up(dimension, 4);
    size_t stored = plan->shared == SPACE_LOCAL ? plan->storage_bytes : 0;
    size_t bytes = (reals * scalar_size(job->model.real) + stored) * plan->group_chains;
    bool is_alone = plan->slices == 1 && !plan->uses_tensor_cores && !plan->by_group;
    return plan->move == &nuts_move && is_alone && (job->device_info->is_gpu || stored) &&
           dimension <= SIMRUN_MOST_UNROLLED &&
           likelihood_instructions(&job->model) <= BEAT_INSTRUCTIONS &&
           bytes + SPARE_LOCAL_BYTES <= job->device_info->local_memory;
}
