// A run of the prior, whose chains each give one data set, and then the fits of those.
#include "cli/commands.h"

#include "base/files.h"
#include "base/numbers.h"
#include "cli/run.h"
#include "engine/posterior/each/sets.h"
#include "store/reader.h"

// Ranks need few effective draws, and there are many fits.
enum { MOST_CHAINS = 64, TARGET_ESS = 1000 };

static bool name_after(Arena *arena, const char *path, const char *part, const char **name,
                       Error *err) {
    return (*name = arena_printf(arena, err, "%.*s.%s.h5", (int)(path_ending(path) - path), path,
                                 part));
}

static bool check_prior(Arena *arena, const char *path, Error *err) {
    Reader *reader = NULL;
    uint64_t converged = 0;
    bool ok = reader_open(arena, path, &reader, err) &&
              reader_get_count(reader, "converged", &converged, err);
    reader_close(reader);
    return ok && (converged ||
                  fail(err,
                       "the draws from the prior have not converged, so they cannot stand for it; "
                       "`simrun summary %s` says why. A calibration needs a proper prior",
                       path));
}

static bool draw_from_prior(Arena *arena, const Config *config, const char *path, bool overwrite,
                            Error *err) {
    Job job = {.arena = arena, .config = *config};
    Config *own = &job.config;
    own->mcmc.prior_only = true;
    own->mcmc.chains = config->mcmc.simulations;
    own->mcmc.sampler = "auto";
    own->mcmc.warmup = COUNT_AUTO;
    own->mcmc.thin = own->init.count = 0;
    own->output.file = path;
    TRY(cluster_agree(job_load(&job, err) && sets_check_can_simulate(&job.model, err), err));
    TRY(run_without_summary(&job, overwrite, err));
    return cluster_agree(!cluster_is_root() || check_prior(arena, path, err), err);
}

static bool calibrate(Arena *arena, const Arguments *arguments, Error *err) {
    Job job = {.arena = arena};
    Config *config = &job.config;
    bool overwrite = arguments->flags & FLAG_OVERWRITE;
    TRY(read_single_run(arena, arguments, config, err));
    const char *key = config->model.each        ? "model.each"
                      : config->mcmc.prior_only ? "mcmc.prior_only"
                                                : NULL;
    if (key)
        return refuse(err, config_origin(config, key),
                      "calibrate simulates and fits one data set many times; leave this key out");
    TRY(arguments->output ||
        name_after(arena, config->output.file, "calibration", &config->output.file, err));
    TRY(name_after(arena, config->output.file, "prior", &job.prior_path, err));
    config->mcmc.chains = min_size(config->mcmc.chains, MOST_CHAINS);
    config->mcmc.draws = config->output.save.count = 0;
    config->mcmc.target_ess = TARGET_ESS;
    config->output.log_likelihood = false;
    return draw_from_prior(arena, config, job.prior_path, overwrite, err) &&
           run_and_summarise(&job, overwrite, err);
}

bool command_calibrate(Arena *arena, const Arguments *arguments, Error *err) {
    return run_as_cluster(calibrate, arena, arguments, err);
}
