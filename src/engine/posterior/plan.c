#include "engine/posterior/plan.h"

#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/numbers.h"
#include "data/data.h"
#include "engine/posterior/pack.h"
#include "engine/posterior/protocol.h"
#include "engine/posterior/sharing.h"
#include "engine/posterior/tensor.h"
#include "passes/derivative/gradient.h"

enum {
    EXCHANGE_BYTES = 32 << 10,
    GPU_PRIVATE_BYTES = 16 << 10, // per work-item; the driver reserves it for every possible one
    LARGEST_AUTO_DENSE = 100,
    LARGEST_DENSE = 1000,
    SMC_DRAWS = 100,
};

// The numbers of 32 bits that count transitions leave this much room for smc's stages.
static const double MOST_TRANSITIONS = 4e9;

bool plan_parameters(Job *job, Plan *plan, Error *err) {
    const Layout *params = model_struct(&job->model, "Params");
    const Entry **given;
    plan->given = arena_alloc(job->arena, params->bytes, 1, err);
    TRY(plan->given && NEW(job->arena, given, params->fields.count, err));
    TRY(data_bind_entries(job->arena, &job->config.init, params, plan->given, given, err));
    return free_space_of(&job->model, given, &plan->space, err);
}

// Enough to fill the device, and fewer where that would make the run slow or its result huge.
static size_t default_chains(const Job *job, const Plan *plan) {
    const DeviceInfo *device = job->device_info;
    size_t units = power_of_two_below(device->units), dimension = plan->space.dimension;
    if (plan->sampler && plan->sampler->has_particles)
        return device->is_gpu ? max_size(4 * WARP * units, 4096) : 4096;

    size_t chains = device->is_gpu ? WARP * units : max_size(64, 2 * units);
    size_t fewest = device->is_gpu ? units : max_size(4, units);
    double work = (double)dimension * (double)max_size(job->model.observations, 1);
    double most_work = device->is_gpu ? 2e7 * (double)units : 5e6;
    double bytes = (double)model_struct(&job->model, "Params")->bytes;
    if (job->config.output.log_likelihood)
        bytes += (double)(job->model.observations * scalar_size(job->model.real));
    double most_bytes = device->is_gpu ? 1e6 : 4e5; // for each draw of all chains
    while (chains > fewest &&
           ((double)chains * work > most_work || (double)chains * bytes > most_bytes))
        chains /= 2;
    return plan->sampler && plan->sampler->move->is_ensemble ? max_size(chains, 4 * dimension + 4)
                                                             : chains;
}

bool plan_write_model(const Job *job, Plan *plan, bool gradients, Source *source, Error *err) {
    const DeviceInfo *device = job->device_info;
    *source = source_new(job->arena);
    if (plan->by_group)
        return work_group_write_model(job, plan, source, err);
    plan->forms = (LikelihoodForms){.wants_strips = !device->is_gpu && device->has_double &&
                                                    !plan->in_packs && !job->model.has_own_rows,
                                    .in_packs = plan->in_packs,
                                    .wants_predictor = tensor_is_considered(job, gradients)};
    const Model *model = job->leader ? &job->leader->model : &job->model; // with room for any fit
    return glue_write_posterior(model, &plan->space, gradients, &plan->forms, source, err);
}

// What stops the derivation may be a plain mistake, which the compiler explains better.
static bool prefer_compilers_message(Job *job, Error *err) {
    if (!job->device)
        return false;
    Source source = source_new(job->arena);
    Program *program;
    Error complaint;
    TRY(model_write(&job->model, &source, &complaint));
    model_write_end(&job->model, &source);
    if (!job_build(job, &source, SPACE_PRIVATE, &program, &complaint) &&
        complaint.status == STATUS_BAD_INPUT)
        *err = complaint;
    return false;
}

// Tries the model with gradients, and where the sampler allows it, does without.
static bool write_model(Job *job, Plan *plan, Source *source, bool *has_gradient, Error *err) {
    const Sampler *named = plan->sampler;
    double start = clock_seconds();
    *has_gradient = !named || named->move->uses_gradient;
    bool written = plan_write_model(job, plan, *has_gradient, source, err);
    job->seconds.derive = clock_seconds() - start;
    if (written || err->status != STATUS_BAD_INPUT)
        return written;
    if (named && !named->move_without_gradient)
        return prefer_compilers_message(job, err);
    plan->why_no_gradient = arena_strndup(job->arena, err->message, strlen(err->message), err);
    TRY(plan->why_no_gradient);
    *has_gradient = false;
    return plan_write_model(job, plan, false, source, err);
}

static bool check_settings(const Job *job, const Plan *plan, Error *err) {
    const Config *config = &job->config;
    size_t dimension = plan->space.dimension;
    double warmup = config->mcmc.warmup == COUNT_AUTO ? 0 : (double)config->mcmc.warmup;
    if (warmup + (double)config->mcmc.draws * (double)config->mcmc.thin > MOST_TRANSITIONS)
        return refuse(err, config_origin(config, "mcmc.thin"),
                      "warmup + draws * thin is over the limit of %g for a chain; use more chains",
                      MOST_TRANSITIONS);
    if (plan->dense && dimension > LARGEST_DENSE)
        return refuse(err, config_origin(config, "mcmc.metric"),
                      "a dense metric allows %d parameters and the model has %zu; use low_rank",
                      LARGEST_DENSE, dimension);
    if (config->mcmc.slices == 1 && config->mcmc.slice_groups > 1)
        return refuse(err, config_origin(config, "mcmc.slice_groups"),
                      "more than one group needs at least 2 slices; leave slices at auto");
    if (plan->move->is_ensemble && plan->chains < 2 * dimension + 4)
        return refuse(err, config_origin(config, "mcmc.chains"),
                      "an ensemble needs at least %zu chains for %zu parameters", 2 * dimension + 4,
                      dimension);
    if (plan->move->is_ensemble && config->init.count)
        return refuse(err, config->init.items[0].origin,
                      "an ensemble whose chains start at one value can never leave it; remove "
                      "[init], or use sampler = metropolis");
    if (!model_function(&job->model, "log_likelihood") && config->output.log_likelihood)
        return refuse(err, config_origin(config, "output.log_likelihood"),
                      "the model has no log_likelihood to store");
    if (!model_function(&job->model, "log_likelihood") && plan->sampler->has_particles)
        return refuse(err, config_origin(config, "mcmc.sampler"),
                      "smc moves from log_prior to the posterior, so the model needs a "
                      "log_likelihood");
    return true;
}

// Nested R-hat compares at least 32 groups of chains, each from one start.
static size_t superchain_length(const Plan *plan) {
    if (plan->move->is_ensemble || plan->sampler->has_particles)
        return 1;
    return min_size(power_of_two_below(plan->chains / 32), 32);
}

static void settle_config(Config *config, const Plan *plan) {
    config->mcmc.sampler = plan->sampler->name;
    config->mcmc.chains = plan->chains;
    config->mcmc.slices = plan->slices;
    config->mcmc.slice_groups = plan->slice_groups;
    config->mcmc.tensor_cores = plan->uses_tensor_cores ? TENSOR_YES : TENSOR_NO;
    config->mcmc.metric = plan->dense      ? METRIC_DENSE
                          : plan->low_rank ? METRIC_LOW_RANK
                                           : METRIC_DIAGONAL;
    config->mcmc.layout = plan->by_group   ? CHAIN_LAYOUT_WORK_GROUP
                          : plan->in_packs ? CHAIN_LAYOUT_PACK
                                           : CHAIN_LAYOUT_WORK_ITEM;
    if (!plan->by_group) // whose parts may lie in both
        config->device.shared = plan->shared;
    if (plan->sampler->has_particles && !config->mcmc.draws)
        config->mcmc.draws = SMC_DRAWS;
}

bool plan_run(Job *job, Plan *plan, Source *source, Error *err) {
    Config *config = &job->config;
    TRY(sampler_named(config, &plan->sampler, err));
    if (config->mcmc.prior_only && plan->sampler && plan->sampler->has_particles)
        plan->sampler = NULL; // there is no likelihood to bring in
    TRY(plan_parameters(job, plan, err));
    plan->chains = config->mcmc.chains ? config->mcmc.chains : default_chains(job, plan);

    bool has_gradient;
    TRY(write_model(job, plan, source, &has_gradient, err));
    TRY(pack_choose(job, plan, has_gradient, err));
    plan->is_automatic = !plan->sampler;
    if (!plan->sampler)
        plan->sampler = sampler_automatic(plan->chains, has_gradient);
    plan->move = plan->sampler->move;
    if (plan->move->uses_gradient && !has_gradient)
        plan->move = plan->sampler->move_without_gradient;
    plan->is_tempered = plan->sampler->has_particles || plan->sampler->has_ladder;
    plan->retries = (plan->sampler->has_ladder || job->needs_retries) && has_gradient;

    size_t dimension = plan->space.dimension;
    plan->dense = config->mcmc.metric == METRIC_AUTO
                      ? dimension <= LARGEST_AUTO_DENSE && !plan->move->is_ensemble
                      : config->mcmc.metric == METRIC_DENSE;
    plan->low_rank = config->mcmc.metric == METRIC_AUTO ? !plan->dense && plan->move->uses_gradient
                                                        : config->mcmc.metric == METRIC_LOW_RANK;
    if (plan->move->scratch_vectors)
        plan->scratch_rows = plan->move->scratch_vectors(config) * dimension;
    TRY(check_settings(job, plan, err));
    tensor_choose(job, plan);
    TRY(work_group_choose(job, plan, err) && plan_layout(job, plan, config->mcmc.slices, err));
    plan->superchain_length = superchain_length(plan);
    tensor_explain(job, plan);
    TRY(!(plan->by_group || plan->in_packs) || plan_write_model(job, plan, true, source, err));
    settle_config(config, plan);
    return true;
}

static size_t group_items(const Plan *plan) {
    return plan->group_chains * plan->slices;
}

static size_t exchange_row_bytes(const Job *job, const Plan *plan) {
    return (group_items(plan) + plan->group_chains) * scalar_size(job->model.real);
}

static bool fit_local_memory(const Job *job, Plan *plan, Error *err) {
    size_t room = job->device_info->local_memory;
    for (;; plan->group_chains /= 2) {
        size_t row = exchange_row_bytes(job, plan);
        size_t stored = plan->shared == SPACE_LOCAL ? plan->storage_bytes * group_items(plan) : 0;
        if (stored + 2 * row < room) {
            size_t rows = min_size(EXCHANGE_BYTES, room - stored - 1) / row;
            plan->exchange_rows =
                max_size(min_size(rows, plan->space.dimension),
                         plan->uses_tensor_cores || plan->in_packs ? SIMRUN_SHELF_REALS : 2);
            return true;
        }
        if (plan->group_chains == 1)
            return refuse(err, config_origin(&job->config, "device.shared"),
                          "one chain needs %s of local memory and the device has %s; use shared = "
                          "auto, or fewer slices",
                          bytes_text((double)(stored + 2 * row)).chars,
                          bytes_text((double)room).chars);
    }
}

static size_t stack_bytes(const Plan *plan) {
    return CPU_PRIVATE_BYTES / group_items(plan);
}

static void choose_storage(const Job *job, Plan *plan) {
    size_t params_bytes = round_up(model_struct(&job->model, "Params")->bytes, sizeof(double));
    plan->storage_bytes =
        2 * params_bytes + 3 * plan->space.dimension * scalar_size(job->model.real);
    size_t most = job->device_info->is_gpu ? GPU_PRIVATE_BYTES : stack_bytes(plan) / 4;
    plan->shared = plan->in_packs ? SPACE_GLOBAL : job->config.device.shared;
    if (plan->shared == SPACE_AUTO)
        plan->shared = plan->storage_bytes <= most ? SPACE_PRIVATE : SPACE_GLOBAL;
}

static bool check_stack(const Job *job, const Plan *plan, Error *err) {
    bool is_gpu = job->device_info->is_gpu;
    size_t in_hooks = gradient_private_bytes(job->model.subject, plan->move->uses_gradient);
    size_t on_stack = stack_bytes(plan);
    // The hooks are inlined at up to two places in a kernel.
    size_t needed = 2 * in_hooks + (plan->shared == SPACE_PRIVATE ? plan->storage_bytes : 0);
    if (!is_gpu && needed > on_stack)
        return refuse(err, (Origin){.file = job->config.model.file},
                      "the model's local arrays, tapes and parameters need %s of private memory, "
                      "over the limit of %s. Split long loops into observations, and leave "
                      "[device] shared at auto",
                      bytes_text((double)needed).chars, bytes_text((double)on_stack).chars);
    return true;
}

bool plan_layout(const Job *job, Plan *plan, size_t slices, Error *err) {
    if (plan->by_group)
        return check_stack(job, plan, err);
    TRY(sharing_choose(job, plan, slices, err));
    choose_storage(job, plan);
    TRY(check_stack(job, plan, err) && fit_local_memory(job, plan, err));
    plan->is_paired = sharing_is_paired(job, plan);
    if (plan->slice_groups > 1)
        plan->scratch_rows += SIMRUN_RELAY_ROWS(plan->space.dimension, plan->slice_groups);
    return true;
}

void plan_explain_fallback(const Plan *plan) {
    if (plan->why_no_gradient)
        log_warning((Origin){0},
                    "using metropolis, which is slower, because the model has no gradient:\n%s",
                    plan->why_no_gradient);
}

size_t plan_worker_items(const Plan *plan) {
    return plan->by_group ? plan->slices : 1;
}

size_t plan_padded_chains(const Plan *plan) {
    return round_up(plan->chains, plan->group_chains);
}

size_t plan_metric_place(const Plan *plan, size_t i, size_t j) {
    size_t dimension = plan->space.dimension;
    if (plan->dense && dimension > SIMRUN_MOST_UNROLLED)
        return SIMRUN_BLOCKED_PLACE(dimension, i, j);
    return dimension + (plan->dense ? i * (i + 1) / 2 + j : i);
}

size_t plan_metric_reals(const Plan *plan) {
    if (plan->low_rank)
        return SIMRUN_DIRECTION_PLACE(plan->space.dimension, SIMRUN_MOST_DIRECTIONS);
    size_t last = round_up(plan->space.dimension, SIMRUN_PIECE) - 1;
    return plan_metric_place(plan, last, last) + 1 + SIMRUN_PIECE;
}

void plan_write_macros(const Job *job, const Plan *plan, Source *source) {
    const SourceMacro macros[] = {
        {"BY_GROUP", plan->by_group},
        {"IN_PACKS", plan->in_packs},
        {"GROUP_CHAINS", plan->group_chains},
        {"SLICES", plan->slices},
        {"EXCHANGE_ROWS", plan->exchange_rows},
        {"SCRATCH_ROWS", plan->scratch_rows},
        {"STORAGE_BYTES", plan->storage_bytes},
        {"DENSE", plan->dense},
        {"LOW_RANK", plan->low_rank},
        {"TEMPERED", plan->is_tempered},
        {"RETRIES", plan->retries},
        {"METRIC_REALS", plan_metric_reals(plan)},
        {"SLICE_GROUPS", plan->slice_groups},
        {"IN_BEATS", sharing_is_in_beats(job, plan)},
        {"PAIRED", plan->is_paired},
        {"COLUMNS", plan->uses_tensor_cores ? plan->forms.columns : 0},
        {"HAS_TENSOR_CORES", job->device_info->has_tensor_cores},
    };
    source_define(source, macros, LENGTH(macros));
}
