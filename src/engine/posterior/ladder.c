#include "engine/posterior/ladder.h"

#include "base/numbers.h"
#include "engine/posterior/start.h"
#include "engine/posterior/tuner.h"

enum { SWAP_GROUP = 32 };

bool ladder_allocate(Tuner *tuner, Error *err) {
    Chains *chains = tuner->chains;
    Rung *rungs = tuner->ladder.rungs;
    rungs[0] = (Rung){chains->states, chains->status};
    for (size_t i = 1; i <= tuner->ladder.plan.bottom; i++) {
        const BufferRequest requests[] = {
            {&rungs[i].states, (double)chains_states_bytes(chains), "the tempered chains"},
            {&rungs[i].status, (double)(SIMRUN_STATUS_ROWS * chains_row_bytes(chains)),
             "their status"},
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
                        chains_states_bytes(tuner->chains), err));
    return true;
}

bool ladder_start(Tuner *tuner, Error *err) {
    tuner->ladder.plan = ladder_plan_first();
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

static bool offer_swap(Tuner *tuner, size_t rung, Error *err) {
    const Ladder *ladder = &tuner->ladder;
    const Rung *upper = &ladder->rungs[rung - 1], *lower = &ladder->rungs[rung];
    simrun_launch launch = tuner->chains->launch;
    launch.rung = (unsigned)rung;
    float rise = (float)ladder->plan.powers[rung - 1] - (float)ladder->plan.powers[rung];
    uint32_t has_turn = ladder_has_turn(rung, launch.first);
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

static bool take_rejections(Tuner *tuner, Arena *scratch, double *sums, Error *err) {
    Chains *chains = tuner->chains;
    double *row;
    bool ok = NEW(scratch, row, chains->plan.chains, err);
    for (size_t rung = 1; ok && rung <= tuner->ladder.plan.bottom; rung++) {
        stand_on(tuner, rung);
        ok = chains_read_status(chains, SIMRUN_SWAP_REJECTION, row, err) &&
             chains_clear_statuses(chains, SIMRUN_SWAP_REJECTION, 1, err);
        for (size_t i = 0; i < chains->plan.chains; i++)
            sums[rung] += row[i];
    }
    stand_on(tuner, 0);
    return ok;
}

bool ladder_tune(Tuner *tuner, Error *err) {
    LadderPlan *plan = &tuner->ladder.plan;
    size_t chains = tuner->chains->plan.chains, old_bottom = plan->bottom;
    if (!ladder_plan_is_due(plan, chains))
        return true;
    double rejections[MOST_RUNGS + 1] = {0};
    Arena scratch = {0};
    bool taken = take_rejections(tuner, &scratch, rejections, err);
    arena_free(&scratch);
    TRY(taken);
    ladder_plan_respace(plan, rejections, chains, MOST_POSTERIOR_RUNGS);
    return fill_rungs(tuner, old_bottom, err);
}
