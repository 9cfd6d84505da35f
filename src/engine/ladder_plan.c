#include "engine/ladder_plan.h"

#include <math.h>

#include "base/numbers.h"

enum { FIRST_RUNGS = 4, FEWEST_RUNGS = 2 };
enum { FEWEST_SCANS = 10, FEWEST_OFFERS = 256 };

// Round trips are quickest with about two rungs for each unit of the barrier.
static const double RUNGS_PER_BARRIER = 2;
static const double LEAST_POWER = 1e-20, LEAST_REJECTION = 1e-3;

LadderPlan ladder_plan_first(void) {
    LadderPlan plan = {.bottom = FIRST_RUNGS};
    for (size_t i = 0; i < FIRST_RUNGS; i++)
        plan.powers[i] = pow(1 - (double)i / FIRST_RUNGS, 2);
    return plan;
}

bool ladder_plan_is_due(LadderPlan *plan, size_t chains) {
    return ++plan->scans >= FEWEST_SCANS && plan->scans * chains >= FEWEST_OFFERS;
}

void ladder_plan_respace(LadderPlan *plan, const double *rejections, size_t chains, size_t most) {
    const LadderPlan old = *plan;
    double barriers[MOST_RUNGS + 1] = {0}; // from the top down to each rung
    for (size_t i = 1; i <= old.bottom; i++)
        barriers[i] =
            barriers[i - 1] + fmax(rejections[i] / (double)(old.scans * chains), LEAST_REJECTION);
    *plan = (LadderPlan){.powers = {1}, .barrier = barriers[old.bottom]};
    plan->bottom =
        clamp_size((size_t)ceil(RUNGS_PER_BARRIER * plan->barrier) + 1, FEWEST_RUNGS, most);
    for (size_t rung = 1, below = 1; rung < plan->bottom; rung++) {
        double wanted = plan->barrier * (double)rung / (double)plan->bottom;
        while (barriers[below] < wanted)
            below++;
        double share = (barriers[below] - wanted) / (barriers[below] - barriers[below - 1]);
        double upper = old.powers[below - 1], lower = old.powers[below];
        plan->powers[rung] =
            fmax(lower > 0 ? lower * pow(upper / lower, share) : upper * share, LEAST_POWER);
    }
}
