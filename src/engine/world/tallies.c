#include "engine/world/tallies.h"

#include <string.h>

#include "base/numbers.h"
#include "engine/world/observations.h"

// Every rank gets them all. A rank's stretch of the wave may lie beyond the worlds that tally.
static bool fetch_tallies(Arena *scratch, Rollouts *rollouts, Share share, Error *err) {
    const WorldPlan *plan = &rollouts->plan;
    size_t wanted = min_size(share.all, SIMRUN_OBSERVED_WORLDS - rollouts->scored);
    size_t own = min_size(share.count, wanted - min_size(wanted, share.first));
    char *worlds, *tallies;
    TRY(NEW(scratch, worlds, own * plan->world_bytes, err) &&
        NEW(scratch, tallies, (cluster_size() > 1 ? share.all : own) * plan->tally_bytes, err));
    TRY(own == 0 || buffer_read(rollouts->worlds, 0, own * plan->world_bytes, worlds, err));
    for (size_t i = 0; i < own; i++)
        memcpy(tallies + (share.first + i) * plan->tally_bytes,
               worlds + i * plan->world_bytes + plan->state_bytes - plan->tally_bytes,
               plan->tally_bytes);
    TRY(cluster_gather_everywhere(share, plan->tally_bytes, tallies, err));
    memcpy(rollouts->tallies + rollouts->scored * plan->tally_bytes, tallies,
           wanted * plan->tally_bytes);
    return true;
}

bool tallies_collect(Rollouts *rollouts, Share share, Error *err) {
    if (!rollouts->plan.observed || rollouts->wave.trial_set < TRIALS_OF_GENERATIONS ||
        rollouts->scored >= SIMRUN_OBSERVED_WORLDS)
        return true;
    Arena scratch = {0};
    bool is_fetched = fetch_tallies(&scratch, rollouts, share, err);
    arena_free(&scratch);
    return is_fetched;
}

void tallies_add_up(const Rollouts *rollouts, double *tally) {
    size_t worlds = rollouts->contest.count * rollouts->contest.trials;
    for (size_t i = 0; i < min_size(worlds, SIMRUN_OBSERVED_WORLDS); i++)
        tally_add(tally, rollouts->plan.observed, rollouts->job->model.real,
                  rollouts->tallies + i * rollouts->plan.tally_bytes);
}
