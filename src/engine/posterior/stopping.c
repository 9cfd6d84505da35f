#include "engine/posterior/stopping.h"

#include <math.h>

#include "base/numbers.h"
#include "diagnostics/causes.h"
#include "diagnostics/verdict.h"
#include "stats/convergence.h"

// Split R-hat needs halves of some length, however many the chains are.
enum { FEWEST_DRAWS = 32 };

// A budget grows with the target, and allows every chain a share of its own, since chains that run
// side by side cannot lend each other time to mix.
typedef struct {
    double per_effective_draw, per_chain;
} Budget;

static const Budget DRAW_BUDGET = {100, 1000}, EVALUATION_BUDGET = {2000, 250000};
static const double BYTE_BUDGET = 1e9;

// Nearly independent draws meet a target for the ESS if they are this many times as many.
static const double SPARE_DRAWS = 1.5;

// With fewer, chance alone would often put some R-hat over its limit.
enum { FEWEST_COMMON_DRAWS = 48 };

// Half as many again still fit the 32 bits that count them.
static const double MOST_TRANSITIONS = 2e9;

// Divergences that may hide this share of the mass call for retries. At three standard deviations
// it shifts a mean by a third of the error that the default target leaves.
static const double CURABLE_MASS = 0.001;

// Chains this far apart after so many draws would not agree within the budget.
static const double HOPELESS_RHAT = 1.5;
enum { HOPELESS_DRAWS = 1000 };

// 32, 48, 64, 96, 128...: all the looks together read the draws some three times.
size_t stopping_point(size_t least, size_t chains, size_t target_ess) {
    size_t wanted = max_size(max_size(least, FEWEST_DRAWS), divide_up(target_ess, chains));
    return round_up(wanted, power_of_two_below(wanted / 2));
}

size_t stopping_common_length(const Config *config, size_t fits, size_t draw_bytes) {
    double chains = (double)config->mcmc.chains;
    double wanted =
        fmax(ceil(SPARE_DRAWS * (double)config->mcmc.target_ess / chains), FEWEST_COMMON_DRAWS);
    double allowed = fmax(BYTE_BUDGET / (chains * (double)fits * (double)draw_bytes), FEWEST_DRAWS);
    return config->mcmc.draws ? config->mcmc.draws : (size_t)fmin(wanted, allowed);
}

size_t stopping_common_target(const Config *config, size_t draws) {
    return min_size(config->mcmc.target_ess,
                    (size_t)((double)(config->mcmc.chains * draws) / SPARE_DRAWS));
}

static double allowance(Budget budget, size_t chains, size_t target_ess) {
    return fmax(budget.per_effective_draw * (double)target_ess, budget.per_chain * (double)chains);
}

static bool is_spent(RunShape shape, Effort effort, size_t target_ess) {
    return (double)(shape.chains * shape.draws) >=
               allowance(DRAW_BUDGET, shape.chains, target_ess) ||
           effort.evaluations >= allowance(EVALUATION_BUDGET, shape.chains, target_ess) ||
           effort.bytes >= BYTE_BUDGET || effort.transitions >= MOST_TRANSITIONS;
}

// No ESS is below the number of chains, so very few divergences are harmless whatever it is.
Goal stopping_goal(RunShape shape, Effort effort, size_t target_ess) {
    bool may_give_up = (double)effort.curable > CURABLE_MASS * (double)shape.chains ||
                       shape.draws >= HOPELESS_DRAWS || is_spent(shape, effort, target_ess);
    return may_give_up ? (Goal){0} : (Goal){.ess = (double)target_ess, .rhat = RHAT_LIMIT};
}

bool stopping_is_hopeless(const Analysis *analysis, size_t draws) {
    return analysis_greatest_rhat(analysis) > HOPELESS_RHAT && draws >= HOPELESS_DRAWS;
}

Standing stopping_decide(const Analysis *analysis, Effort effort, size_t target_ess) {
    Standing standing = {SAMPLING_GOES_ON, analysis_least_ess(analysis)};
    double rhat = analysis_greatest_rhat(analysis);
    if (hidden_mass(analysis, effort.curable) > CURABLE_MASS)
        standing.stopping = RETRIES_NEEDED;
    else if (standing.least_ess >= (double)target_ess && rhat < RHAT_LIMIT &&
             chains_agree(analysis))
        standing.stopping = TARGET_MET;
    else if (stopping_is_hopeless(analysis, analysis->shape.draws))
        standing.stopping = CHAINS_STAY_APART;
    else if (is_spent(analysis->shape, effort, target_ess))
        standing.stopping = BUDGET_SPENT;
    return standing;
}
