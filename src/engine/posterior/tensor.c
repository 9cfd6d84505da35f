#include "engine/posterior/tensor.h"

#include "base/log.h"
#include "base/numbers.h"
#include "engine/posterior/design.h"

enum {
    MOST_SLICES = 8,     // more warps would leave each too few registers
    MOST_COLUMNS = 1024, // each takes 8 bytes of private memory
    FEWEST_COLUMNS = 10,
    FEWEST_OBSERVATIONS = 256,
    FEWEST_GROUP_COLUMNS = 32, // a work-group keeps the adjoints of fewer in its registers
    FEWEST_GROUP_OBSERVATIONS = 64,
    CHAINS_PER_UNIT = 16, // with fewer, only work-groups that share the observations fill a GPU
};

// Entries of the design matrix, times chains, for each multiprocessor: enough to repay the two
// launches that such work-groups need for each gradient.
static const double SPANNING_ENTRIES = 5e5;

bool tensor_is_considered(const Job *job, bool gradients) {
    TensorCores wish = job->config.mcmc.tensor_cores;
    return gradients && job->model.real == SCALAR_FLOAT &&
           (wish == TENSOR_AUTO ? job->device_info->has_fast_tensor_cores : wish == TENSOR_YES);
}

static const char *model_obstacle(const Job *job, const Plan *plan) {
    if (job->model.real != SCALAR_FLOAT)
        return "they need precision = single";
    if (!plan->move->uses_gradient)
        return "they need a sampler that uses gradients";
    if (!plan->forms.columns)
        return "they need a log_likelihood with a derived gradient, no printf, no subscript or "
               "count that the device must test, and a sum of data "
               "times parameters outside any branch, as in mean += d->X[i][k] * p->beta[k]";
    if (plan->forms.columns > MOST_COLUMNS)
        return "they allow at most 1024 columns";
    return NULL;
}

static const char *group_obstacle(const Job *job, const Plan *plan) {
    const char *reason = model_obstacle(job, plan);
    size_t slices = job->config.mcmc.slices;
    if (!reason &&
        ((slices && slices < WARP) || job->device_info->max_group < SIMRUN_MOST_IN_TEAM * WARP))
        return "they need at least 32 slices, and a device that allows this model 256 work-items "
               "in a group";
    return reason;
}

static const char *obstacle(const Job *job, const Plan *plan) {
    const char *reason = model_obstacle(job, plan);
    if (reason)
        return reason;
    if (job->config.mcmc.slices > MOST_SLICES)
        return "they allow at most 8 slices";
    size_t fewest = job->config.mcmc.slice_groups > 1 ? 2 : 1;
    if (WARP * max_size(job->config.mcmc.slices, fewest) > job->device_info->max_group)
        return "they need 32 work-items for each slice, more than a work-group may have here";
    if (job->config.device.shared == SPACE_LOCAL)
        return "they need the local memory that shared = local takes";
    return NULL;
}

static bool gains(const Job *job, const Plan *plan) {
    size_t units = power_of_two_below(job->device_info->units), rows = job->model.observations;
    double entries = (double)rows * (double)plan->forms.columns * (double)plan->chains;
    bool has_room = design_bytes(job, plan) <= job->device_info->max_buffer / 2;
    return has_room && plan->forms.columns >= FEWEST_COLUMNS && rows >= FEWEST_OBSERVATIONS &&
           (plan->chains >= CHAINS_PER_UNIT * units ||
            (plan->chains >= WARP && entries >= SPANNING_ENTRIES * (double)units));
}

void tensor_choose(const Job *job, Plan *plan) {
    plan->uses_tensor_cores =
        !obstacle(job, plan) && (job->config.mcmc.tensor_cores == TENSOR_YES || gains(job, plan));
}

bool tensor_suits_group(const Job *job, const Plan *plan) {
    size_t bytes =
        job->model.observations * (plan->forms.columns + SIMRUN_TILE_SIDE) * sizeof(float);
    bool gains = plan->forms.columns >= FEWEST_GROUP_COLUMNS &&
                 job->model.observations >= FEWEST_GROUP_OBSERVATIONS &&
                 bytes <= job->device_info->max_buffer / 2;
    return !group_obstacle(job, plan) && (job->config.mcmc.tensor_cores == TENSOR_YES || gains);
}

void tensor_explain(const Job *job, const Plan *plan) {
    Origin origin = config_origin(&job->config, "mcmc.tensor_cores");
    if (plan->uses_tensor_cores && !job->device_info->has_tensor_cores)
        log_warning(origin, "this device has no tensor cores, and imitates them very slowly; set "
                            "tensor_cores = auto");
    if (plan->uses_tensor_cores || job->config.mcmc.tensor_cores != TENSOR_YES)
        return;
    const char *reason = (plan->by_group ? group_obstacle : obstacle)(job, plan);
    log_warning(
        origin, "running without tensor cores, since %s",
        reason ? reason
               : "a work-group needs a coefficient of its own for each column, as in p->beta[k]");
}
