#include "check/small_run.h"

#include <math.h>

#include "base/numbers.h"

enum { RESULT_BYTES = 32 << 20 };

typedef struct {
    size_t worlds, steps;
} Scale;

static const Scale scales[][EXTENT_LONG + 1] = {
    [KIND_POSTERIOR] = {{1, 1}, {64, 2}, {64, 50}},
    [KIND_WORLD] = {{1, 3}, {16, 10}, {16, SIZE_MAX}},
    [KIND_TRIAL] = {{4, 1}, {64, 1}, {4096, 1}},
    [KIND_CHAIN] = {{1, 2}, {8, 2}, {8, 200}},
};

// Fewer steps, and then fewer worlds, where each step stores much.
static Scale fit_result(const Model *model, Scale scale) {
    static const char *const stored[] = {"Params", "Predicted", "World", "Outcome", "Draw"};
    size_t bytes = 1;
    for (size_t i = 0; i < LENGTH(stored); i++)
        bytes += model_struct(model, stored[i]) ? model_struct(model, stored[i])->bytes : 0;
    size_t fitting = max_size(RESULT_BYTES / bytes, 2);
    scale.steps = clamp_size(fitting / scale.worlds, 1, scale.steps);
    scale.worlds = min_size(scale.worlds, fitting / scale.steps);
    return scale;
}

static void shrink_chains(Config *config, Scale scale) {
    size_t steps = config->mcmc.warmup == COUNT_AUTO
                       ? SIZE_MAX
                       : config->mcmc.warmup + config->mcmc.draws * max_size(config->mcmc.thin, 1);
    config->mcmc.chains = scale.worlds;
    config->mcmc.warmup = 0;
    config->mcmc.draws = config->mcmc.draws ? min_size(scale.steps, steps) : scale.steps;
    config->mcmc.thin = 1;
    config->anneal.patience = 0;
}

// Unlike a trajectory, a random walk does not magnify rounding. It also runs the model's own
// hooks, and not code derived from them.
static void shrink_posterior(Config *config, Scale scale) {
    shrink_chains(config, scale);
    config->mcmc.sampler = "metropolis";
    config->mcmc.metric = METRIC_DIAGONAL;
    config->mcmc.slices = 0;
    config->mcmc.layout = CHAIN_LAYOUT_WORK_ITEM;
    config->output.log_likelihood = false;
}

// A model may index by c->trial, so there are never more trials than configured.
static void shrink_world(Config *config, Scale scale, Extent extent) {
    enum { FEWEST_AUTO_TRIALS = 8, GENOMES = 4 };
    size_t trials = config->world.trials ? config->world.trials : FEWEST_AUTO_TRIALS;
    config->evolve.optimizer = "none";
    config->world.population = extent == EXTENT_LONG ? GENOMES : 1;
    config->world.trials = min_size(trials, scale.worlds);
    config->world.steps = min_size(config->world.steps, scale.steps);
    config->world.record = extent == EXTENT_BRIEF ? config->world.trials : 0;
}

static void shrink_trials(Config *config, Scale scale) {
    size_t trials = min_size(config->trial.trials ? config->trial.trials : SIZE_MAX, scale.worlds);
    config->trial.trials = config->trial.save = round_up(trials, 1 + config->trial.antithetic);
    config->trial.target_error = NAN;
    config->trial.target_fields.count = config->trial.quantiles.count = 0;
    config->trial.bins = config->histogram.count = 0;
    config->trial.weight = NULL;
}

bool small_run(const Workbench *bench, const Job *job, Extent extent, const char *name,
               Probe *probe, Error *err) {
    *probe = (Probe){.job = *job, .work = probe_whole_job};
    Config *config = &probe->job.config;
    config->run.time_limit = config->run.checkpoint_every = INFINITY;
    config->output.save.count = 0;
    config->output.file = workbench_path(bench, name, err);

    Kind kind = job->model.kind;
    Scale scale = scales[kind][extent];
    if (kind != KIND_WORLD || extent == EXTENT_BRIEF)
        scale = fit_result(&job->model, scale);
    if (kind == KIND_POSTERIOR)
        shrink_posterior(config, scale);
    else if (kind == KIND_WORLD)
        shrink_world(config, scale, extent);
    else if (kind == KIND_TRIAL)
        shrink_trials(config, scale);
    else
        shrink_chains(config, scale);
    return config->output.file != NULL;
}

static void write_count(size_t count, const char *noun, FILE *out) {
    fprintf(out, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

void small_run_describe(const Job *job, FILE *out) {
    const Config *config = &job->config;
    Kind kind = job->model.kind;
    if (kind == KIND_TRIAL) {
        write_count(config->trial.trials, "trial", out);
    } else if (kind == KIND_WORLD) {
        write_count(config->world.trials, "trial", out);
        fputs(" of ", out);
        write_count(config->world.steps, "step", out);
    } else {
        write_count(config->mcmc.chains, "chain", out);
        fputs(" of ", out);
        write_count(config->mcmc.draws, kind == KIND_CHAIN ? "sweep" : "draw", out);
    }
}

void small_run_place(Job *job, AddressSpace shared) {
    job->config.device.shared = shared;
    job->config.world.layout = shared == SPACE_LOCAL ? LAYOUT_AGENTS : LAYOUT_WORLDS;
}
