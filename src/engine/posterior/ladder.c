#include "engine/posterior/ladder.h"

#include <math.h>

#include "base/numbers.h"
#include "engine/posterior/start.h"
#include "engine/posterior/tuner.h"

enum { FIRST_RUNGS = 4, FEWEST_RUNGS = 2, SWAP_GROUP = 32 };

// A tuning waits for this many scans, and for this many offers to each pair of rungs.
enum { TUNING_SCANS = 10, TUNING_OFFERS = 256 };

// Round trips are quickest with about two rungs for each unit of the barrier.
static const double RUNGS_PER_BARRIER = 2;
static const double LEAST_POWER = 1e-20;

static size_t row_bytes(const Chains *chains) {
    return chains_padded(chains) * scalar_size(chains->job->model.real);
}

static size_t states_bytes(const Chains *chains) {
    return 2 * chains->plan.space.dimension * row_bytes(chains);
}

bool ladder_allocate(Tuner *tuner, Error *err) {
    Chains *chains = tuner->chains;
    Rung *rungs = tuner->ladder.rungs;
    rungs[0] = (Rung){chains->states, chains->status};
    for (size_t i = 1; i <= tuner->ladder.plan.bottom; i++) {
        const BufferRequest requests[] = {
            {&rungs[i].states, (double)states_bytes(chains), "the tempered chains"},
            {&rungs[i].status, (double)(SIMRUN_STATUS_ROWS * row_bytes(chains)), "their status"},
        };
        TRY(rungs[i].states || device_allocate(chains->job->device, requests, LENGTH(requests),
                                               chains_origin(chains), err));
    }
    return true;
}

// The reference's draws may be points that the model rejects, so new rungs start from the top.
static bool fill_rungs(Tuner *tuner, size_t first, Error *err) {
    Ladder *ladder = &tuner->ladder;
    TRY(ladder_allocate(tuner, err));
    for (size_t i = first; i < ladder->plan.bottom; i++)
        TRY(buffer_copy(ladder->rungs[0].states, ladder->rungs[i].states,
                        states_bytes(tuner->chains), err));
    return true;
}

bool ladder_start(Tuner *tuner, Error *err) {
    LadderPlan *plan = &tuner->ladder.plan;
    *plan = (LadderPlan){.bottom = FIRST_RUNGS};
    for (size_t i = 0; i < FIRST_RUNGS; i++)
        plan->powers[i] = pow(1 - (double)i / FIRST_RUNGS, 2);
    return fill_rungs(tuner, 1, err);
}

static void stand_on(Tuner *tuner, size_t rung) {
    Chains *chains = tuner->chains;
    chains->states = tuner->ladder.rungs[rung].states;
    chains->status = tuner->ladder.rungs[rung].status;
    chains->launch.rung = (unsigned)rung;
    chains->launch.model_power = (float)tuner->ladder.plan.powers[rung];
}

// A swap leaves a rung with only its position, so each is evaluated before it moves.
static bool move_rung(Tuner *tuner, size_t rung, Error *err) {
    Chains *chains = tuner->chains;
    stand_on(tuner, rung);
    chains->launch.phase = SIMRUN_ADAPTING;
    if (rung == tuner->ladder.plan.bottom)
        return reference_draw(tuner, err);
    TRY(refresh_chains(chains, err));
    chains->launch.count = 1;
    return chains_move(chains, NULL, err);
}

// Even and odd pairs take turns, so a point that has just risen is next offered to rise again.
static bool offer_swap(Tuner *tuner, size_t rung, Error *err) {
    const Ladder *ladder = &tuner->ladder;
    const Rung *upper = &ladder->rungs[rung - 1], *lower = &ladder->rungs[rung];
    simrun_launch launch = tuner->chains->launch;
    launch.rung = (unsigned)rung;
    float rise = (float)ladder->plan.powers[rung - 1] - (float)ladder->plan.powers[rung];
    uint32_t has_turn = (launch.first + rung) % 2;
    const Argument arguments[] = {
        VALUE_ARGUMENT(launch),         VALUE_ARGUMENT(rise),
        VALUE_ARGUMENT(has_turn),       BUFFER_ARGUMENT(upper->states),
        BUFFER_ARGUMENT(upper->status), BUFFER_ARGUMENT(lower->states),
        BUFFER_ARGUMENT(lower->status),
    };
    Grid grid = kernel_grid(ladder->swap, launch.chains, SWAP_GROUP);
    return kernel_launch(ladder->swap, grid, arguments, LENGTH(arguments), err);
}

bool ladder_scan(Tuner *tuner, Error *err) {
    Chains *chains = tuner->chains;
    const simrun_launch launch = chains->launch;
    size_t bottom = tuner->ladder.plan.bottom;
    bool ok = true;
    for (size_t rung = 1; ok && rung <= bottom; rung++)
        ok = move_rung(tuner, rung, err);
    stand_on(tuner, 0);
    for (size_t rung = 1; ok && rung <= bottom; rung++)
        ok = offer_swap(tuner, rung, err);
    ok = ok && refresh_chains(chains, err);
    chains->launch = launch;
    return ok;
}

// The barrier from the top down to each rung.
static bool take_barriers(Tuner *tuner, Arena *scratch, double *barriers, Error *err) {
    Chains *chains = tuner->chains;
    const LadderPlan *plan = &tuner->ladder.plan;
    double *rejections;
    bool ok = NEW(scratch, rejections, chains->plan.chains, err);
    for (size_t rung = 1; ok && rung <= plan->bottom; rung++) {
        stand_on(tuner, rung);
        ok = chains_read_status(chains, SIMRUN_SWAP_REJECTION, rejections, err) &&
             chains_clear_statuses(chains, SIMRUN_SWAP_REJECTION, 1, err);
        barriers[rung] = barriers[rung - 1] + 1e-3; // so that they rise strictly
        for (size_t i = 0; i < chains->plan.chains; i++)
            barriers[rung] += rejections[i] / (double)(plan->scans * chains->plan.chains);
    }
    stand_on(tuner, 0);
    return ok;
}

// Gives every pair the same rejection rate.
static LadderPlan respaced(const LadderPlan *old, const double *barriers) {
    LadderPlan plan = {.powers = {1}, .barrier = barriers[old->bottom]};
    plan.bottom =
        clamp_size((size_t)ceil(RUNGS_PER_BARRIER * plan.barrier) + 1, FEWEST_RUNGS, MOST_RUNGS);
    for (size_t rung = 1, below = 1; rung < plan.bottom; rung++) {
        double wanted = plan.barrier * (double)rung / (double)plan.bottom;
        while (barriers[below] < wanted)
            below++;
        double share = (barriers[below] - wanted) / (barriers[below] - barriers[below - 1]);
        double upper = old->powers[below - 1], lower = old->powers[below];
        plan.powers[rung] =
            fmax(lower > 0 ? lower * pow(upper / lower, share) : upper * share, LEAST_POWER);
    }
    return plan;
}

bool ladder_tune(Tuner *tuner, Error *err) {
    LadderPlan *plan = &tuner->ladder.plan;
    if (++plan->scans < TUNING_SCANS || plan->scans * tuner->chains->plan.chains < TUNING_OFFERS)
        return true;
    double barriers[MOST_RUNGS + 1] = {0};
    Arena scratch = {0};
    bool taken = take_barriers(tuner, &scratch, barriers, err);
    arena_free(&scratch);
    TRY(taken);
    size_t old_bottom = plan->bottom;
    *plan = respaced(plan, barriers);
    return fill_rungs(tuner, old_bottom, err);
}
