#include "config/keys.h"

#include <string.h>

#include "base/numbers.h"
#include "base/spelling.h"
#include "config/config.h"

#define KEY(section, name) #section, #name, offsetof(Config, section.name)
#define SECTION(section, placeholder) #section, placeholder, offsetof(Config, section), KEY_ENTRIES

#define FROM(least) .low = (least), .high = INT32_MAX

const Key config_keys[] = {
    {KEY(model, file), KEY_INPUT_PATH, .bearing = BEARS_ON_NOTHING,
     .meaning = "The model's source. Required."},
    {KEY(model, data), KEY_INPUT_PATHS, .bearing = BEARS_ON_NOTHING,
     .meaning = "Tables, JSON, HDF5 or netCDF-4 files, matched to the fields of `Data` by name."},
    {KEY(model, each), KEY_TEXT, .kinds = "posterior",
     .meaning = "A column of the data. The rows with each of its labels are fitted separately."},
    {KEY(model, robot), KEY_INPUT_PATH,
     .meaning = "An MJCF or URDF file: the jointed robot of `<simrun/robot.h>`."},

    {KEY(device, platform), KEY_TEXT, "auto", .bearing = BEARS_ON_NOTHING,
     .meaning = "The OpenCL platform: its number, or part of its name."},
    {KEY(device, device), KEY_TEXT, "auto", .bearing = BEARS_ON_NOTHING,
     .meaning = "The device: its number, or part of its name. `auto` is the first GPU, else the "
                "first device."},
    {KEY(device, precision), KEY_KEYWORD, "auto", .former = "single",
     .words = "auto, single, double",
     .meaning = "The precision of the model's `real`. `auto` is single where that gives the same "
                "answer, else double."},
    {KEY(device, shared), KEY_KEYWORD, "auto", .words = "auto, private, local, global",
     .bearing = BEARS_ON_LAYOUT, .meaning = "The address space that `shared` points to."},

    {SECTION(sizes, "SIZE"), .words = "a whole number",
     .meaning = "A size of the model, such as `J = 8`."},
    {SECTION(data, "FIELD"), .words = "a list, or @FILE",
     .meaning = "The values of one field of `Data`. Wins over `[model] data`."},
    {SECTION(init, "FIELD"), .words = "a list, or @FILE",
     .meaning = "The starting values of one parameter. One number fills an array."},

    {KEY(run, seed), KEY_SEED, "1", .high = UINT64_MAX, .meaning = "Selects all random numbers."},
    {KEY(run, launch_length), KEY_COUNT, "auto", FROM(1), .bearing = BEARS_ON_NOTHING,
     .meaning = "Steps in one launch on the device. Never changes the result."},
    {KEY(run, time_limit), KEY_DURATION, "none", .needs_unit = true, .bearing = BEARS_ON_NOTHING,
     .meaning =
         "The run stops, ready to resume, before this much time has passed. It needs a unit."},
    {KEY(run, checkpoint_every), KEY_DURATION, "60", .bearing = BEARS_ON_NOTHING,
     .meaning = "The time between checkpoints. A plain number is seconds."},

    {KEY(mcmc, sampler), KEY_WORD, "auto",
     .words = "auto, chees, nuts, metropolis, ensemble, tempering, smc",
     .meaning = "The sampling method. A chain model takes only `auto` and `tempering`."},
    {KEY(mcmc, chains), KEY_COUNT, "auto", FROM(1),
     .meaning = "Chains run side by side. `auto` suits the device."},
    {KEY(mcmc, warmup), KEY_COUNT, "auto", FROM(0), .former = "500",
     .meaning = "Transitions per chain that tune the sampler and are not kept. `auto` is 500 for a "
                "chain model, and for a posterior as many as its chains need to agree."},
    {KEY(mcmc, draws), KEY_COUNT, "auto", FROM(1), .former = "1000", .bearing = BEARS_ON_LENGTH,
     .meaning = "Draws kept per chain. `auto` is as many as `target_ess` needs, or 1000 for a "
                "chain model."},
    {KEY(mcmc, target_ess), KEY_COUNT, "10000", .low = 1, .high = 1000000000, .kinds = "posterior",
     .bearing = BEARS_ON_LENGTH,
     .meaning =
         "The least bulk and tail ESS of any saved quantity, at which `draws = auto` stops."},
    {KEY(mcmc, thin), KEY_COUNT, "auto", FROM(1), .former = "1",
     .meaning = "Transitions per kept draw. `auto` is 1, unless a posterior's `draws` is `auto` "
                "too: then it makes the kept draws nearly independent."},
    {KEY(mcmc, prior_only), KEY_SWITCH, "no", .kinds = "posterior",
     .meaning = "Whether to leave the likelihood out, and so draw from the prior."},
    {KEY(mcmc, simulations), KEY_COUNT, "500", .low = 20, .high = 100000, .kinds = "posterior",
     .bearing = BEARS_ON_NOTHING,
     .meaning = "The data sets that `simrun calibrate` simulates and fits."},
    {KEY(mcmc, target_accept), KEY_FRACTION, "auto", .kinds = "posterior",
     .meaning = "The acceptance rate that warm-up aims for. Higher means smaller steps."},
    {KEY(mcmc, metric), KEY_KEYWORD, "auto", .words = "auto, dense, diagonal, low_rank",
     .kinds = "posterior", .meaning = "The form of the covariance that warm-up learns."},
    {KEY(mcmc, max_depth), KEY_COUNT, "10", .low = 1, .high = 20, .kinds = "posterior",
     .meaning = "The most doublings of a `nuts` trajectory."},
    {KEY(mcmc, max_steps), KEY_COUNT, "1024", FROM(1), .kinds = "posterior",
     .meaning = "The most leapfrog steps in a `chees` trajectory."},
    {KEY(mcmc, layout), KEY_KEYWORD, "auto", .former = "work_item",
     .words = "auto, work_item, work_group, pack", .kinds = "posterior", .bearing = BEARS_ON_LAYOUT,
     .meaning = "What evaluates a chain. A large model suits a GPU's work-group, or a CPU's pack "
                "of eight."},
    {KEY(mcmc, slices), KEY_COUNT, "auto", .low = 1, .high = 1024, .kinds = "posterior",
     .bearing = BEARS_ON_LAYOUT,
     .meaning = "Work-items that share one chain's observations. With `work_group`, its size."},
    {KEY(mcmc, slice_groups), KEY_COUNT, "auto", .low = 1, .high = 1024, .kinds = "posterior",
     .bearing = BEARS_ON_LAYOUT,
     .meaning = "Work-groups that share one chain's observations, each with its own `slices`."},
    {KEY(mcmc, tensor_cores), KEY_KEYWORD, "auto", .words = "auto, yes, no", .kinds = "posterior",
     .bearing = BEARS_ON_LAYOUT,
     .meaning = "Whether a regression's linear predictors are multiplied on tensor cores."},

    {KEY(anneal, schedule), KEY_KEYWORD, "auto", .former = "geometric",
     .words = "auto, geometric, linear",
     .meaning = "How `c->beta` moves from `beta_start` to `beta_end`. `auto` is `geometric`."},
    {KEY(anneal, beta_start), KEY_NUMBER, "auto",
     .meaning = "`c->beta` at the first sweep. `auto` is a hundredth of `beta_end`."},
    {KEY(anneal, beta_end), KEY_NUMBER, "auto",
     .meaning = "`c->beta` from the end of the schedule on. `auto` is 1."},
    {KEY(anneal, sweeps), KEY_COUNT, "auto", FROM(1),
     .meaning = "The length of the schedule. `auto` is the whole run."},
    {KEY(anneal, patience), KEY_COUNT, "0", FROM(0),
     .meaning = "Sweeps without a better score that end a search. 0 never stops early."},

    {KEY(world, steps), KEY_COUNT, "1000", FROM(1), .meaning = "The most steps in a trial."},
    {KEY(world, trials), KEY_COUNT, "auto", .low = 1, .high = 1 << 24,
     .meaning = "Trials of each genome. `auto` is 100 in an evaluation. In evolution it is 8, or "
                "more if rare events would mislead selection."},
    {KEY(world, trial_set), KEY_COUNT, "0", .low = 0, .high = 1000001,
     .meaning = "Selects the trials of an evaluation. Evolution tests its champion on set 0."},
    {KEY(world, record), KEY_COUNT, "0", FROM(0), .meaning = "Trials whose every step is stored."},
    {KEY(world, population), KEY_COUNT, "auto", FROM(1), .meaning = "Random genomes to evaluate."},
    {KEY(world, genomes), KEY_INPUT_PATH, "random",
     .meaning = "The genomes to evaluate: random ones, a result's best, or those in a data file."},
    {KEY(world, select), KEY_TEXT, "auto",
     .meaning = "Which of that result's genomes: `best`, `population`, `generation_best`, "
                "`archive` or `front`, with any indices, as in `archive[3][0]`."},
    {KEY(world, layout), KEY_KEYWORD, "auto", .words = "auto, agents, worlds, joints",
     .bearing = BEARS_ON_LAYOUT,
     .meaning = "Whether a work-item runs one agent, one whole world or one joint of a robot."},

    {KEY(evolve, optimizer), KEY_WORD, "auto",
     .words = "auto, ga, pso, es, cmaes, ars, map_elites, nsga2, none",
     .meaning = "The method. Any key here turns evaluation into evolution, unless this is `none`."},
    {KEY(evolve, population), KEY_COUNT, "auto", FROM(1), .meaning = "Genomes in a generation."},
    {KEY(evolve, generations), KEY_COUNT, "100", .low = 1, .high = 1000000,
     .bearing = BEARS_ON_LENGTH, .meaning = "Generations to run."},
    {KEY(evolve, steps), KEY_COUNT, "auto", FROM(1),
     .meaning = "The most steps in a trial of training, if fewer than `[world] steps`."},
    {KEY(evolve, trials_shared_by), KEY_KEYWORD, "all", .words = "all, pairs",
     .meaning = "Which genomes of a generation meet the same trials."},
    {KEY(evolve, test_trials), KEY_COUNT, "auto", .low = 1, .high = 1 << 24,
     .meaning = "Fresh trials that choose the champion, and again that test it. `auto` runs more "
                "until both are precise."},
    {KEY(evolve, sigma), KEY_NUMBER, "auto", .excludes_zero = true,
     .meaning = "The size of random changes to a gene, as a share of its range."},
    {KEY(evolve, learning_rate), KEY_NUMBER, "auto", .excludes_zero = true,
     .meaning = "The step size of `es` and `ars`."},
    {KEY(evolve, momentum), KEY_NUMBER, "0", .high = 1,
     .meaning = "The share of its last step that `ars` adds to the next."},
    {KEY(evolve, elites), KEY_COUNT, "auto", FROM(1),
     .meaning =
         "The best genomes that `ga` keeps unchanged, or the best directions that `ars` follows."},
    {KEY(evolve, islands), KEY_COUNT, "1", FROM(1),
     .meaning = "Parts of the population that evolve apart."},
    {KEY(evolve, migrate_every), KEY_COUNT, "10", FROM(1),
     .meaning = "Generations between exchanges among islands."},
    {KEY(evolve, mutation), KEY_NUMBER, "auto", .high = 1,
     .meaning = "The chance that `ga` or `nsga2` changes a gene."},
    {KEY(evolve, crossover), KEY_NUMBER, "auto", .high = 1,
     .meaning = "The chance that `ga` or `nsga2` makes a child from two parents."},
    {KEY(evolve, covariance), KEY_KEYWORD, "auto", .words = "auto, full, separable",
     .meaning = "The form of the covariance that `cmaes` learns."},
    {KEY(evolve, breeding), KEY_KEYWORD, "auto", .words = "auto, host, device",
     .bearing = BEARS_ON_LAYOUT,
     .meaning = "Where `es`, `ga` and `map_elites` make their children. `auto` is the device for a "
                "large population on a GPU."},
    {KEY(evolve, descriptors), KEY_NAMES, .words = "fields of Metrics",
     .meaning =
         "The axes of the archive of `map_elites`, each between its field's `BETWEEN` bounds."},
    {KEY(evolve, cells), KEY_NAMES, "auto",
     .words = "a whole number, or one for each descriptor, or auto",
     .meaning = "Cells along each axis of the archive. `auto` makes about 1,024 in all."},
    {KEY(evolve, line_sigma), KEY_NUMBER, "auto",
     .meaning = "How far `map_elites` moves a child along the line between two elites, as a share "
                "of their distance."},
    {KEY(evolve, objectives), KEY_NAMES, .words = "fields of Metrics, or fitness",
     .meaning = "What `nsga2` trades against each other. Higher is better."},

    {KEY(trial, trials), KEY_COUNT, "auto", .low = 1, .high = 1000000000000,
     .bearing = BEARS_ON_LENGTH,
     .meaning = "Trials to run. `auto` is a million, or as many as `target_error` needs."},
    {KEY(trial, target_error), KEY_NUMBER, .excludes_zero = true,
     .meaning = "Stops the run once the standard errors are this small."},
    {KEY(trial, target_fields), KEY_NAMES, "all",
     .meaning = "The fields that `target_error` applies to."},
    {KEY(trial, antithetic), KEY_SWITCH, "no",
     .meaning = "Whether trials come in pairs with mirrored random numbers."},
    {KEY(trial, sequence), KEY_KEYWORD, "random", .words = "random, sobol",
     .meaning = "What feeds the draws: random numbers, or scrambled Sobol points."},
    {KEY(trial, derivatives), KEY_NAMES, "none",
     .meaning = "The fields of `Data` by which every mean is differentiated."},
    {KEY(trial, covariance), KEY_KEYWORD, "auto", .words = "auto, yes, no",
     .meaning = "Whether to store the covariances of the outcomes. `auto` does so with a "
                "`CONTROL`, for up to 8 numbers."},
    {KEY(trial, save), KEY_COUNT, "0", .low = 0, .high = 1000000000000,
     .meaning = "Trials, from the first on, whose outcomes are stored."},
    {KEY(trial, quantiles), KEY_FRACTIONS,
     .meaning = "The quantiles to find, as in `0.05, 0.5, 0.95`."},
    {KEY(trial, bins), KEY_COUNT, "64", .low = 0, .high = 4000,
     .meaning = "Bins in a histogram. 0 makes none."},
    {KEY(trial, weight), KEY_TEXT,
     .meaning = "The field that weighs each trial in the histograms."},
    {KEY(trial, importance), KEY_TEXT,
     .meaning = "The field that holds each trial's likelihood ratio, which weighs every figure."},

    {SECTION(histogram, "FIELD"), .words = "two numbers",
     .meaning = "The ends of one field's histogram. By default it covers every trial."},

    {KEY(output, file), KEY_TEXT, .bearing = BEARS_ON_NOTHING,
     .meaning = "The result. By default the INI file's name with `.h5`, in the working directory."},
    {KEY(output, save), KEY_NAMES, "all", .meaning = "The fields to store."},
    {KEY(output, log_likelihood), KEY_SWITCH, "no", .kinds = "posterior",
     .meaning = "Whether to store each observation's log likelihood at each draw."},
    {KEY(output, pointwise), KEY_KEYWORD, "observed", .former = "all", .words = "observed, all",
     .switched_by = "output.log_likelihood", .kinds = "posterior",
     .meaning = "The form of those terms. `observed` suits ArviZ; `all` keeps every term as "
                "`observations`, and no log prior."},
    {KEY(output, resumable), KEY_SWITCH, "yes", .bearing = BEARS_ON_NOTHING,
     .meaning = "Whether the result keeps the run's last state, from which a longer run goes on."},

    {SECTION(sweep, "SECTION.KEY"),
     .words = "a list, such as `a, b, c`, `1..10` or `[1, 2], [3, 4]`",
     .meaning = "The values that another key takes in turn. The tasks are all combinations."},
};

const size_t config_key_count = LENGTH(config_keys);

const Key *key_named(KeyTable keys, const char *name) {
    for (const Key *key = keys.items; key != LIST_END(keys); key++) {
        size_t length = strlen(key->section);
        if (key->type != KEY_ENTRIES && strncmp(name, key->section, length) == 0 &&
            name[length] == '.' && strcmp(name + length + 1, key->name) == 0)
            return key;
    }
    return NULL;
}

Section key_section(const Key *key) {
    static const Section particular[] = {
        {"init", "posterior", false},  {"mcmc", "posterior chain", false},
        {"anneal", "chain", true},     {"world", "world", false},
        {"evolve", "world", true},     {"trial", "trial", false},
        {"histogram", "trial", false},
    };
    for (size_t i = 0; i < LENGTH(particular); i++)
        if (strcmp(particular[i].name, key->section) == 0)
            return particular[i];
    return (Section){.name = key->section};
}

const char *key_kinds(const Key *key) {
    return key->kinds ? key->kinds : key_section(key).kinds;
}

bool key_serves(const Key *key, const char *kind) {
    return !key_kinds(key) || word_among(kind, key_kinds(key));
}
