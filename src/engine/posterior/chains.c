#include "engine/posterior/chains.h"

#include <string.h>

#include "base/numbers.h"
#include "engine/faults.h"
#include "engine/posterior/tiles.h"
#include "engine/posterior/tuner.h"

enum { COPY_GROUP = 32 };

// ChEES serves variances alone. On a normal, going this much farther costs them few effective
// draws, and gives means over twice as many.
static const float SAMPLING_REACH = 1.4F;

// While chains approach with steps of their own, this is the mean number in a trajectory.
static const float APPROACH_STEPS = 4;

size_t chains_padded(const Chains *chains) {
    return round_up(chains->share.count, chains->plan.group_chains);
}

// Shares are whole groups, so the ranks' buffers end to end are those of a single rank.
static Share padded_share(const Chains *chains) {
    return (Share){chains->share.first, chains_padded(chains), plan_padded_chains(&chains->plan),
                   chains->share.unit};
}

static size_t whole_row_bytes(const Chains *chains) {
    return plan_padded_chains(&chains->plan) * chains_real_size(chains);
}

static size_t state_bytes(const Chains *chains) {
    return 2 * chains->plan.space.dimension * chains_real_size(chains);
}

size_t chains_status_rows(const Chains *chains) {
    return SIMRUN_STATUS_ROWS + SIMRUN_WINDOW_VECTORS * chains->plan.space.dimension;
}

Origin chains_origin(const Chains *chains) {
    return config_origin(&chains->job->config, "mcmc.chains");
}

static bool allocate(Chains *chains, ChainsExtras extras, Error *err) {
    const Plan *plan = &chains->plan;
    Job *job = chains->job;
    size_t padded = chains_padded(chains), dimension = plan->space.dimension;
    double row = (double)chains_row_bytes(chains), whole_row = (double)whole_row_bytes(chains);
    size_t items = max_size(extras.work_items, padded * plan->slices * plan->slice_groups);
    size_t workers =
        plan->by_group || plan->shared == SPACE_GLOBAL ? items / plan_worker_items(plan) : 0;
    size_t metric = plan_metric_reals(plan);
    const BufferRequest own[] = {
        {&chains->states, 2 * (double)dimension * row, "the chains' states"},
        {&chains->old_states, 2 * (double)dimension * whole_row, "a copy of the chains' states"},
        {&chains->status, (double)chains_status_rows(chains) * row, "the chains' status"},
        {&chains->old_status, SIMRUN_STATUS_ROWS * whole_row, "a copy of the chains' status"},
        {&chains->parents, (double)(padded * sizeof(uint32_t)), "resampling"},
        {&chains->metric, (double)(metric * chains_real_size(chains)), "the metric"},
        {&chains->tunings, sizeof(simrun_tuning), "the tuning"},
        {&chains->approach_tunings, sizeof(simrun_tuning), "the tuning"},
        {&chains->scratch, (double)plan->scratch_rows * row, "the chains' trajectories"},
        {&chains->draws, extras.draws_bytes, "the chains' draws"},
        {&chains->tallies, (double)(padded * SIMRUN_TALLIES * sizeof(uint64_t)), "counters"},
        {&chains->spill, (double)workers * (double)plan->storage_bytes, "the chains' parameters"},
        {&chains->given, (double)model_struct(&job->model, "Params")->bytes, "starting values"},
        {&chains->report, sizeof(simrun_chain_fault), "the result of checks"},
        {&chains->tiles, (double)tiles_bytes(job, plan), "a rearranged copy of the data"},
    };
    LIST(BufferRequest) all = {0};
    for (size_t i = 0; i < LENGTH(own) + extras.other_count; i++)
        TRY(LIST_PUSH(job->arena, &all, i < LENGTH(own) ? own[i] : extras.others[i - LENGTH(own)],
                      err));
    return device_allocate(job->device, all.items, all.count, chains_origin(chains), err);
}

bool chains_open(Chains *chains, Source *source, ChainsExtras extras, Error *err) {
    Job *job = chains->job;
    const Plan *plan = &chains->plan;
    chains->launch = (simrun_launch){.seed = job->config.run.seed,
                                     .chains = (unsigned)chains->share.count,
                                     .first_chain = (unsigned)chains->share.first,
                                     .all_chains = (unsigned)plan->chains,
                                     .superchain_length = (unsigned)plan->superchain_length,
                                     .thin = (unsigned)max_size(job->config.mcmc.thin, 1),
                                     .draws = (unsigned)job->config.mcmc.draws,
                                     .beta = 1,
                                     .model_power = 1};
    TRY(allocate(chains, extras, err));
    const simrun_tuning approach = {.step_size = 1, .trajectory_length = APPROACH_STEPS};
    TRY(buffer_write(chains->approach_tunings, 0, sizeof approach, &approach, err));
    job->prepare.items = plan->by_group ? plan->slices : 0;
    job->prepare.work_bytes = plan->by_group ? plan->group.distribution.prepare_bytes : 0;
    TRY(job_build(job, source, plan->shared, &chains->program, err));
    TRY(tiles_lay_out(chains, err));
    chains->row = arena_alloc(job->arena, whole_row_bytes(chains), 1, err);
    return chains->row && buffer_write(chains->given, 0, model_struct(&job->model, "Params")->bytes,
                                       plan->given, err);
}

bool chains_heed_checks(Chains *chains, Error *err) {
    simrun_chain_fault report = {0};
    TRY(!model_check_count(&chains->job->model) ||
        buffer_read(chains->report, 0, sizeof report, &report, err));
    return !report.has_failed ||
           report_fault(chains->job, report.fault, err, "in chain %u", report.chain);
}

static bool is_tuned(const Chains *chains) {
    const Move *move = chains->plan.move;
    return chains->launch.phase != SIMRUN_APPROACHING || !move->learns_length;
}

bool chains_launch_on(Chains *chains, Kernel *kernel, size_t items, const Buffer *extra,
                      Error *err) {
    const Argument arguments[] = {
        VALUE_ARGUMENT(chains->launch),
        BUFFER_ARGUMENT(chains->job->data_buffer),
        BUFFER_ARGUMENT(chains->metric),
        BUFFER_ARGUMENT(chains->states),
        BUFFER_ARGUMENT(chains->status),
        BUFFER_ARGUMENT(chains->scratch),
        BUFFER_ARGUMENT(chains->draws),
        BUFFER_ARGUMENT(chains->tallies),
        BUFFER_ARGUMENT(chains->spill),
        BUFFER_ARGUMENT(extra ? extra : chains->given),
        BUFFER_ARGUMENT(chains->tiles),
        BUFFER_ARGUMENT(chains->relay.pauses ? chains->relay.pauses : chains->given),
        BUFFER_ARGUMENT(chains->report),
        BUFFER_ARGUMENT(is_tuned(chains) ? chains->tunings : chains->approach_tunings),
    };
    Grid grid = {items, chains->plan.group_chains * chains->plan.slices};
    return kernel_launch(kernel, grid, arguments, LENGTH(arguments), err) &&
           (chains->defers_checks || chains_heed_checks(chains, err));
}

bool chains_launch(Chains *chains, Kernel *kernel, const Buffer *extra, Error *err) {
    size_t items = chains_padded(chains) * chains->plan.slices;
    return chains_launch_on(chains, kernel, items, extra, err);
}

bool chains_move(Chains *chains, const Buffer *extra, Error *err) {
    return chains->plan.slice_groups > 1 ? relay_advance(chains, extra, err)
                                         : chains_launch(chains, chains->advance, extra, err);
}

static bool has_ladder(const Chains *chains) {
    return chains->tuner && chains->tuner->ladder.plan.bottom;
}

static bool has_jump(const Chains *chains) {
    return chains->tuner && chains->tuner->course.has_jump;
}

// No gradient leads from one plateau of a density to another, so some trajectories go much farther.
static float next_reach(const Chains *chains) {
    if (has_jump(chains))
        return chains->transitions % 3 ? 1 : chains->transitions % 9 ? 3 : 9;
    return chains->launch.phase == SIMRUN_SAMPLING ? SAMPLING_REACH : 1;
}

static bool advance(Chains *chains, size_t count, Error *err) {
    const Move *move = chains->plan.move;
    simrun_launch *launch = &chains->launch;
    launch->first = (unsigned)chains->transitions;
    launch->count = (unsigned)count;
    launch->reach = is_tuned(chains) ? next_reach(chains) : 1;
    launch->limit = (unsigned)move->limit(&chains->job->config, chains->plan.space.dimension,
                                          launch->phase == SIMRUN_APPROACHING);
    launch->sampling_start = (unsigned)(chains->transitions - chains->sampled);
    launch->skip_rate = launch->thin % 2 ? 0 : UINT64_MAX / launch->thin + 1;
    chains->transitions += count;
    chains->sampled += launch->phase == SIMRUN_SAMPLING ? count : 0;
    TRY(!has_ladder(chains) || ladder_scan(chains->tuner, err));
    return move->advance ? move->advance(chains, err) : chains_move(chains, NULL, err);
}

bool chains_advance(Chains *chains, size_t count, Error *err) {
    bool rescales = chains->launch.phase != SIMRUN_APPROACHING && chains->tuner &&
                    chains->tuner->funnels.count > 0 && !chains->plan.is_tempered;
    for (size_t length; count > 0; count -= length) {
        size_t since = chains->transitions % RESCALING_PERIOD;
        TRY(!rescales || since > 0 || rescale_chains(chains->tuner, err));
        length = has_ladder(chains) || has_jump(chains) ? 1
                 : rescales                             ? min_size(count, RESCALING_PERIOD - since)
                                                        : count;
        TRY(advance(chains, length, err));
    }
    return true;
}

// Fills `all` with a row of the buffer from every rank, at `chain_bytes` for each chain.
static bool gather_row(Chains *chains, Buffer *buffer, size_t row, size_t chain_bytes, char *all,
                       Error *err) {
    Share share = padded_share(chains);
    size_t bytes = share.count * chain_bytes;
    return buffer_read(buffer, row * bytes, bytes, all + share.first * chain_bytes, err) &&
           cluster_gather_everywhere(share, chain_bytes, all, err);
}

static bool spread_rows(Chains *chains, const char *own, size_t rows, double *values, Error *err) {
    Share share = padded_share(chains);
    size_t size = chains_real_size(chains), bytes = chains_row_bytes(chains);
    char *whole = chains->row;
    for (size_t row = 0; row < rows; row++) {
        memcpy(whole + share.first * size, own + row * bytes, bytes);
        TRY(cluster_gather_everywhere(share, size, whole, err));
        scalar_load_reals(chains->job->model.real, whole, 1, chains->plan.chains,
                          values + row * chains->plan.chains);
    }
    return true;
}

bool chains_read_statuses(Chains *chains, size_t first, size_t rows, double *values, Error *err) {
    size_t bytes = chains_row_bytes(chains);
    Arena scratch = {0};
    char *own;
    bool read = NEW(&scratch, own, rows * bytes, err) &&
                buffer_read(chains->status, first * bytes, rows * bytes, own, err) &&
                spread_rows(chains, own, rows, values, err);
    arena_free(&scratch);
    return read;
}

bool chains_read_status(Chains *chains, int row, double *values, Error *err) {
    return chains_read_statuses(chains, (size_t)row, 1, values, err);
}

bool chains_clear_statuses(Chains *chains, size_t first, size_t rows, Error *err) {
    return buffer_clear(chains->status, first * chains_row_bytes(chains),
                        rows * chains_row_bytes(chains), err);
}

bool chains_write_status(Chains *chains, int row, const double *values, Error *err) {
    for (size_t i = 0; i < chains->share.count; i++)
        scalar_store(chains->job->model.real, (char *)chains->row + i * chains_real_size(chains),
                     values[chains->share.first + i]);
    return buffer_write(chains->status, (size_t)row * chains_row_bytes(chains),
                        chains->share.count * chains_real_size(chains), chains->row, err);
}

bool chains_read_rows(Chains *chains, Buffer *buffer, size_t rows, size_t chain, size_t count,
                      double *values, Error *err) {
    size_t side = chains->plan.group_chains, stride = side * chains_real_size(chains);
    Arena scratch = {0};
    char *group = arena_alloc(&scratch, count, stride, err);
    bool read =
        group && buffer_read(buffer, chain / side * rows * stride, count * stride, group, err);
    for (size_t k = 0; read && k < count; k++)
        values[k] = scalar_load(chains->job->model.real,
                                group + k * stride + chain % side * chains_real_size(chains));
    arena_free(&scratch);
    return read;
}

static size_t all_states_bytes(const Chains *chains) {
    return plan_padded_chains(&chains->plan) * state_bytes(chains);
}

bool chains_allocate_gathered(Chains *chains, Error *err) {
    return chains->gathered_states ||
           NEW(chains->job->arena, chains->gathered_states, all_states_bytes(chains), err);
}

bool chains_gather_states(Chains *chains, Error *err) {
    TRY(chains_allocate_gathered(chains, err));
    return gather_row(chains, chains->states, 0, state_bytes(chains), chains->gathered_states, err);
}

bool chains_copy_states(Chains *chains, Error *err) {
    size_t bytes = all_states_bytes(chains);
    if (cluster_size() == 1)
        return buffer_copy(chains->states, chains->old_states, bytes, err);
    return chains_gather_states(chains, err) &&
           buffer_write(chains->old_states, 0, bytes, chains->gathered_states, err);
}

bool chains_copy_status(Chains *chains, Error *err) {
    size_t bytes = whole_row_bytes(chains);
    if (cluster_size() == 1)
        return buffer_copy(chains->status, chains->old_status, SIMRUN_STATUS_ROWS * bytes, err);
    for (size_t row = 0; row < SIMRUN_STATUS_ROWS; row++)
        TRY(gather_row(chains, chains->status, row, chains_real_size(chains), chains->row, err) &&
            buffer_write(chains->old_status, row * bytes, bytes, chains->row, err));
    return true;
}

bool chains_inherit(Chains *chains, Error *err) {
    const Argument arguments[] = {
        VALUE_ARGUMENT(chains->launch),      BUFFER_ARGUMENT(chains->parents),
        BUFFER_ARGUMENT(chains->old_states), BUFFER_ARGUMENT(chains->old_status),
        BUFFER_ARGUMENT(chains->states),     BUFFER_ARGUMENT(chains->status),
    };
    Grid grid = kernel_grid(chains->inherit, chains->share.count, COPY_GROUP);
    return kernel_launch(chains->inherit, grid, arguments, LENGTH(arguments), err);
}

bool chains_replace(Chains *chains, const bool *sound, Error *err) {
    size_t count = chains->plan.chains;
    Arena scratch = {0};
    uint32_t *parents;
    TRY(NEW(&scratch, parents, count, err));
    for (size_t chain = 0, donor = count - 1; chain < count; chain++) {
        if (!sound[chain])
            do
                donor = (donor + 1) % count;
            while (!sound[donor]);
        parents[chain] = (uint32_t)(sound[chain] ? chain : donor);
    }
    bool written = buffer_write(chains->parents, 0, chains->share.count * sizeof *parents,
                                parents + chains->share.first, err);
    arena_free(&scratch);
    return written && chains_copy_states(chains, err) && chains_copy_status(chains, err) &&
           chains_inherit(chains, err);
}
