#include "engine/chain/replicas.h"

#include "base/numbers.h"
#include "engine/chain/sweeper.h"

static size_t real_size(const Sweeper *sweeper) {
    return scalar_size(sweeper->job->model.real);
}

static size_t states_bytes(const Sweeper *sweeper) {
    return sweeper->share.count * sweeper->plan.slot_bytes;
}

size_t replicas_tally_bytes(const Sweeper *sweeper) {
    return SIMRUN_TALLY_REALS * real_size(sweeper);
}

static bool allocate(Sweeper *sweeper, Error *err) {
    Replica *rungs = sweeper->replicas.rungs;
    double row = (double)(sweeper->share.count * real_size(sweeper));
    rungs[0].states = sweeper->states;
    for (size_t i = 0; i <= sweeper->replicas.plan.bottom; i++) {
        const BufferRequest requests[] = {
            {&rungs[i].scores, sweeper->plan.is_tempered ? row : 0, "scores"},
            {&rungs[i].tallies, sweeper->plan.is_tempered ? SIMRUN_TALLY_REALS * row : 0,
             "counters"},
            {&rungs[i].rejections, row, "counters"},
            {&rungs[i].states, (double)states_bytes(sweeper), "the tempered chains"},
        };
        TRY(rungs[i].scores ||
            device_allocate(sweeper->job->device, requests, i ? LENGTH(requests) : 2,
                            config_origin(&sweeper->job->config, "mcmc.chains"), err));
    }
    return true;
}

bool replicas_open(Sweeper *sweeper, Program *program, Error *err) {
    if (sweeper->plan.is_tempered) {
        sweeper->replicas.plan = ladder_plan_first();
        TRY(program_kernel(program, "simrun_exchange", &sweeper->replicas.exchange, err));
    }
    return allocate(sweeper, err);
}

bool replicas_fill(Sweeper *sweeper, size_t first, Error *err) {
    const Replica *rungs = sweeper->replicas.rungs;
    TRY(allocate(sweeper, err));
    for (size_t i = first; i <= sweeper->replicas.plan.bottom; i++)
        TRY(buffer_copy(rungs[first - 1].states, rungs[i].states, states_bytes(sweeper), err));
    return true;
}

double replicas_beta(const Sweeper *sweeper, size_t rung) {
    double low = sweeper->job->config.anneal.beta_start,
           high = sweeper->job->config.anneal.beta_end;
    return rung ? low + sweeper->replicas.plan.powers[rung] * (high - low) : high;
}

static bool offer(Sweeper *sweeper, size_t rung, Error *err) {
    const Replicas *replicas = &sweeper->replicas;
    const Replica *upper = &replicas->rungs[rung - 1], *lower = &replicas->rungs[rung];
    simrun_sweep_launch launch = sweeper->launch;
    launch.rung = (unsigned)rung;
    launch.bottom = (unsigned)replicas->plan.bottom;
    uint32_t has_turn = ladder_has_turn(rung, launch.first);
    char betas[2 * sizeof(double)];
    scalar_store(sweeper->job->model.real, betas, replicas_beta(sweeper, rung));
    scalar_store(sweeper->job->model.real, betas + real_size(sweeper),
                 replicas_beta(sweeper, rung - 1));
    const Argument arguments[] = {
        VALUE_ARGUMENT(launch),          {.value = betas, .size = 2 * real_size(sweeper)},
        VALUE_ARGUMENT(has_turn),        BUFFER_ARGUMENT(upper->states),
        BUFFER_ARGUMENT(upper->scores),  BUFFER_ARGUMENT(lower->states),
        BUFFER_ARGUMENT(lower->scores),  BUFFER_ARGUMENT(lower->rejections),
        BUFFER_ARGUMENT(upper->tallies), BUFFER_ARGUMENT(lower->tallies),
    };
    Grid grid = kernel_grid(replicas->exchange, sweeper->share.count * SIMRUN_EXCHANGERS,
                            SIMRUN_EXCHANGERS);
    return kernel_launch(replicas->exchange, grid, arguments, LENGTH(arguments), err);
}

// In the order of the chains, so that the sums do not depend on the ranks.
static bool take_rejections(Sweeper *sweeper, char *row, double *sums, Error *err) {
    Share share = sweeper->share;
    size_t size = real_size(sweeper);
    for (size_t rung = 1; rung <= sweeper->replicas.plan.bottom; rung++) {
        Buffer *rejections = sweeper->replicas.rungs[rung].rejections;
        TRY(buffer_read(rejections, 0, share.count * size, row + share.first * size, err));
        TRY(buffer_clear(rejections, 0, share.count * size, err));
        TRY(cluster_gather_everywhere(share, size, row, err));
        for (size_t i = 0; i < share.all; i++)
            sums[rung] += scalar_load(sweeper->job->model.real, row + i * size);
    }
    return true;
}

static bool tune(Sweeper *sweeper, Error *err) {
    LadderPlan *plan = &sweeper->replicas.plan;
    size_t old_bottom = plan->bottom;
    double rejections[MOST_RUNGS + 1] = {0};
    Arena scratch = {0};
    char *row = arena_alloc(&scratch, sweeper->share.all, real_size(sweeper), err);
    bool taken = row && take_rejections(sweeper, row, rejections, err);
    arena_free(&scratch);
    TRY(taken);
    ladder_plan_respace(plan, rejections, sweeper->share.all, MOST_RUNGS);
    return replicas_fill(sweeper, old_bottom + 1, err);
}

// The last fifth of warm-up lets the rungs settle at their betas.
bool replicas_exchange(Sweeper *sweeper, Error *err) {
    LadderPlan *plan = &sweeper->replicas.plan;
    for (size_t rung = 1; rung <= plan->bottom; rung++)
        TRY(offer(sweeper, rung, err));
    sweeper->replicas.tallied += sweeper->launch.first >= sweeper->launch.warmup;
    return 5 * (size_t)sweeper->launch.first >= 4 * (size_t)sweeper->launch.warmup ||
           !ladder_plan_is_due(plan, sweeper->share.all) || tune(sweeper, err);
}

// A state from an earlier release has none, and they begin where it is resumed.
static bool keep_tallies(Sweeper *sweeper, Snapshot *snapshot, Error *err) {
    size_t bytes = replicas_tally_bytes(sweeper);
    bool has;
    TRY(snapshot_has(snapshot, "tallied", &has, err));
    for (size_t i = 0; has && i <= sweeper->replicas.plan.bottom; i++) {
        char name[40];
        snprintf(name, sizeof name, "rung_%zu_tallies", i);
        TRY(keep_shares(snapshot, name, sweeper->replicas.rungs[i].tallies, sweeper->share, bytes,
                        bytes, err));
    }
    return !has || KEEP(snapshot, "tallied", sweeper->replicas.tallied, err);
}

bool replicas_keep(Sweeper *sweeper, Snapshot *snapshot, Error *err) {
    size_t state = sweeper->plan.state->bytes, size = real_size(sweeper);
    TRY(KEEP(snapshot, "ladder", sweeper->replicas.plan, err) && allocate(sweeper, err));
    for (size_t i = 1; i <= sweeper->replicas.plan.bottom; i++) {
        const Replica *rung = &sweeper->replicas.rungs[i];
        char name[40];
        snprintf(name, sizeof name, "rung_%zu_states", i);
        TRY(keep_shares(snapshot, name, rung->states, sweeper->share, state,
                        sweeper->plan.slot_bytes, err));
        snprintf(name, sizeof name, "rung_%zu_rejections", i);
        TRY(keep_shares(snapshot, name, rung->rejections, sweeper->share, size, size, err));
    }
    return keep_tallies(sweeper, snapshot, err);
}

bool replicas_describe(const Sweeper *sweeper, Error *err) {
    const LadderPlan *plan = &sweeper->replicas.plan;
    Result *result = sweeper->job->result;
    return result_set_text(result, "sampler", "tempering", err) &&
           result_set_count(result, "rungs", plan->bottom + 1, err) &&
           result_set_number(result, "barrier", plan->barrier, err);
}
