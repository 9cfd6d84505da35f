#include "engine/chain/schedule.h"

#include <math.h>
#include <string.h>

#include "base/log.h"
#include "base/numbers.h"

static const double DEFAULT_COOLING = 100; // beta_end over beta_start
static const double LARGEST_BETA = 1e18;   // so that a float holds the ratio of any two

enum { DEFAULT_WARMUP = 500, DEFAULT_DRAWS = 1000 };

static bool count_sweeps(Config *config, size_t *sweeps, Error *err) {
    config->mcmc.warmup = config->mcmc.warmup == COUNT_AUTO ? DEFAULT_WARMUP : config->mcmc.warmup;
    config->mcmc.thin = max_size(config->mcmc.thin, 1);
    if (!config->mcmc.draws)
        config->mcmc.draws = DEFAULT_DRAWS;
    *sweeps = config->mcmc.warmup + config->mcmc.draws * config->mcmc.thin;
    return *sweeps <= INT32_MAX ||
           refuse(err, config_origin(config, config->mcmc.thin > 1 ? "mcmc.thin" : "mcmc.draws"),
                  "warmup + draws * thin is over the limit of %d sweeps; use more chains instead",
                  INT32_MAX);
}

static void fill_defaults(Config *config, size_t sweeps) {
    bool anneals = config->anneal.schedule != SCHEDULE_AUTO || !isnan(config->anneal.beta_end) ||
                   config->anneal.sweeps;
    if (config->anneal.schedule == SCHEDULE_AUTO)
        config->anneal.schedule = SCHEDULE_GEOMETRIC;
    if (isnan(config->anneal.beta_end))
        config->anneal.beta_end = 1;
    if (isnan(config->anneal.beta_start))
        config->anneal.beta_start = config->anneal.beta_end / (anneals ? DEFAULT_COOLING : 1);
    if (!config->anneal.sweeps)
        config->anneal.sweeps = sweeps;
}

static bool check_beta(const Config *config, const char *key, double beta, Error *err) {
    Origin origin = config_origin(config, key);
    if (beta == 0 && config->anneal.schedule == SCHEDULE_GEOMETRIC)
        return refuse(err, origin,
                      "a geometric schedule cannot start or end at a beta of 0; use a small "
                      "positive value, or schedule = linear");
    return beta == 0 || (beta >= 1 / LARGEST_BETA && beta <= LARGEST_BETA) ||
           refuse(err, origin, "a beta of %g is too extreme to compute with; rescale the model",
                  beta);
}

static bool settle_ladder(Config *config, const ChainPlan *plan, Error *err) {
    Origin origin = config_origin(config, "mcmc.sampler");
    if (!plan->is_tempered)
        return refuse(err, origin,
                      "a chain model makes its own moves, so its sampler is auto or tempering, "
                      "not '%s'",
                      config->mcmc.sampler);
    if (!plan->is_scored)
        return refuse(err, origin,
                      "tempering exchanges states by their scores, but the model has no `real "
                      "score(shared const State *s, global const Data *d)`; add one, such that a "
                      "sweep samples exp(c->beta * score)");
    if (config->anneal.sweeps || config->anneal.schedule != SCHEDULE_AUTO)
        return refuse(err, origin,
                      "tempering keeps a replica at every beta, so it has no schedule; remove "
                      "[anneal] schedule and sweeps");
    if (isnan(config->anneal.beta_end))
        config->anneal.beta_end = 1;
    if (isnan(config->anneal.beta_start))
        config->anneal.beta_start = config->anneal.beta_end / DEFAULT_COOLING;
    TRY(check_beta(config, "anneal.beta_end", config->anneal.beta_end, err));
    return config->anneal.beta_start < config->anneal.beta_end ||
           refuse(err, config_origin(config, "anneal.beta_start"),
                  "the ladder runs from beta_start up to beta_end, so put beta_start below %g",
                  config->anneal.beta_end);
}

bool schedule_settle(Job *job, ChainPlan *plan, Error *err) {
    Config *config = &job->config;
    TRY(count_sweeps(config, &plan->sweeps, err));
    if (config->anneal.patience && !plan->is_scored)
        return refuse(err, config_origin(config, "anneal.patience"),
                      "patience waits for a better score, but the model has no `real score(shared "
                      "const State *s, global const Data *d)`; add one, or remove patience");
    plan->is_tempered = strcmp(config->mcmc.sampler, "tempering") == 0;
    if (strcmp(config->mcmc.sampler, "auto") != 0)
        return settle_ladder(config, plan, err);
    fill_defaults(config, plan->sweeps);
    TRY(check_beta(config, "anneal.beta_end", config->anneal.beta_end, err));
    TRY(check_beta(config, "anneal.beta_start", config->anneal.beta_start, err));
    if (config->anneal.beta_start != config->anneal.beta_end)
        plan->anneal_sweeps = config->anneal.sweeps;
    if (config->anneal.beta_start > config->anneal.beta_end)
        log_warning(config_origin(config, "anneal.beta_start"),
                    "beta falls from %g to %g, which heats the chains, since beta is an inverse "
                    "temperature; to cool them, put beta_start below beta_end",
                    config->anneal.beta_start, config->anneal.beta_end);
    if (plan->anneal_sweeps > plan->sweeps)
        log_warning(config_origin(config, "anneal.sweeps"),
                    "the run ends after %zu sweeps, before beta reaches beta_end; shorten the "
                    "schedule, or raise draws or thin",
                    plan->sweeps);
    return true;
}
